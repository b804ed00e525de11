package mapping_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/testrecord"
	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/read/mapping"
	"github.com/penstock/penstock/shared/value/record"
)

func compile(t testing.TB, table config.Table) *mapping.Mapping {
	m, err := mapping.New(table, map[string][]byte{"arn": []byte("key")})
	require.NoError(t, err)
	return m
}

func stage(t testing.TB, table config.Table) func(record.Emit) record.Emit {
	return func(next record.Emit) record.Emit {
		return compile(t, table).File(mapping.Provenance{
			URL: "s3://b/eu/f.json", Arrival: time.Unix(60, 0), Captures: map[string]string{"region": "eu"},
		}, next)
	}
}

// expect checks pairs of a JSON record and what it is mapped to.
func expect(t *testing.T, table config.Table, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		got := testrecord.Through(t, testrecord.FromJSON(pairs[i]), stage(t, table))
		require.Len(t, got, 1)
		if strings.HasPrefix(pairs[i+1], "broken") {
			require.Contains(t, got[0], pairs[i+1])
		} else {
			require.Equal(t, pairs[i+1], got[0], pairs[i])
		}
	}
}

func columns(c ...config.Column) config.Table { return config.Table{Columns: c} }
func from(name, path string) config.Column    { return config.Column{Name: name, From: path} }
func hash(name, path string) config.Column    { return config.Column{Name: name, From: path, Hash: "arn"} }
func drop(path string) config.Column          { return config.Column{Name: path, Drop: true} }

func hashed(text string) string {
	mac := hmac.New(sha256.New, []byte("key"))
	mac.Write([]byte(text))
	return fmt.Sprintf(`"%x"`, mac.Sum(nil))
}

func TestTableThatAsksForNothingGetsItsOwnRecords(t *testing.T) {
	table := columns(config.Column{Name: "id", Type: "bigint"})
	in := testrecord.FromJSON(`{"id":1}`)
	require.False(t, compile(t, table).Private())
	require.NoError(t, stage(t, table)(func(out *record.Record) error {
		require.Same(t, in, out)
		return nil
	})(in))
}

func TestConditions(t *testing.T) {
	expect(t, config.Table{
		Where:      config.Condition{"type": {"click", "1", "true"}, "geo.country": {"fr", "null"}},
		DeleteWhen: config.Condition{"op": {"D"}},
	},
		`{"Type":1,"geo":{"Country":"fr"}}`, `Type=1 geo={"Country":"fr"}`,
		`{"type":true,"geo.country":null,"op":"U"}`, `type=true geo.country=null op="U"`,
		`{"type":"Click","geo.country":"fr"}`, `filtered`,
		`{"type":"click"}`, `filtered`,
		`{"OP":"D"}`, `delete OP="D"`,
		`{"op":"D","type":null}`, `delete op="D" type=null`,
		`{"op":"D","type":"view"}`, `filtered`,
		`nonsense`, `broken : not an object`,
	)
}

func TestADeleteInAnotherSpellingIsNeverAnUpdate(t *testing.T) {
	const doubt = ": may be a delete, but delete_when spells its value otherwise: list this spelling too"
	expect(t, config.Table{DeleteWhen: config.Condition{"gone": {"true"}}, Where: config.Condition{"live": {"FALSE"}}},
		`{"gone":"TRUE"}`, `delete gone="TRUE"`,
		`{"gone":"True"}`, `delete gone="True"`,
		`{"gone":"FALSE","live":false}`, `gone="FALSE" live=false`,
		`{"gone":"t"}`, `broken gone`+doubt,
		`{"gone":1}`, `broken gone`+doubt,
		`{"gone":1,"live":true}`, `filtered`,
	)
	expect(t, config.Table{DeleteWhen: config.Condition{"op": {"D", "del"}, "side": {"a"}}},
		`{"op":"del","side":"a"}`, `delete op="del" side="a"`,
		`{"op":"d","side":"a"}`, `broken op`+doubt,
		`{"op":"D ","side":"a"}`, `broken op`+doubt,
		`{"op":"d","side":"b"}`, `op="d" side="b"`,
		`{"op":"U","side":"a"}`, `op="U" side="a"`,
	)
}

func TestConditionOnAMappedColumnSeesItsSource(t *testing.T) {
	table := columns(hash("who", "user.id"), from("region", "{region}"), drop("kind"))
	table.Where = config.Condition{"who": {"7"}, "region": {"eu"}, "kind": {"a"}}
	expect(t, table,
		`{"user":{"id":7},"kind":"a"}`, `user={} who=`+hashed("7")+` region=cell:eu`,
		`{"user":{"id":8},"kind":"a"}`, `filtered`,
	)
}

func TestFrom(t *testing.T) {
	expect(t, columns(from("v", "a.b.c")),
		`{"a":{"b":{"c":"x\n\ud83d\ude00"}}}`, `a={"b":{"c":"x\n\ud83d\ude00"}} v="x\n😀"`,
		`{"a.b.c":1,"a":{"b":{"c":2}}}`, `a={"b":{"c":2}} v=1`,
		`{"a_b_c":1,"a":{"b":{"c":2}}}`, `a_b_c=1 a={"b":{"c":2}} v=2`,
		`{"A B C":1}`, `v=1`,
		`{"a":{"b.c":[1]}}`, `a={"b.c":[1]} v=[1]`,
		`{"A":{"B":{"c":1,"C":2}}}`, `A={"B":{"c":1,"C":2}} v=1`,
		`{"A":{"B":{"C":2}}}`, `A={"B":{"C":2}} v=2`,
		`{"a":{"b":{"c":1,"c":2}}}`, `broken v: two fields, with different values, are both for this column`,
		`{"a":"{\"b\":{\"c\":null}}"}`, `a="{\"b\":{\"c\":null}}" v=null`,
		`{"a":{"b":null}}`, `a={"b":null}`,
		`{"a":"{\"b\":{\"c\":1"}`, `a="{\"b\":{\"c\":1"`,
		`{"V":1,"a.b.c":2}`, `v=2 v=1`,
		`{"V":1}`, `v=1`,
		`{"a":{"b":{"c":"\ud83d"}}}`, `broken v: a \u escape`,
	)
	expect(t, columns(from("x", "a[1].b"), from("y", "a.0"), from("z", "a[2]")),
		`{"a":[ 5 , {"b":true} ]}`, `a=[ 5 , {"b":true} ] x=true y=5`,
		`{"a[2]":1}`, `z=1`,
	)
	expect(t, columns(from("a", "b"), from("b", "a")), `{"a":1,"b":2}`, `a=2 b=1`, `{"a":1}`, `b=1`)
	expect(t, columns(from("f", "$file"), from("l", "$line"), from("at", "$arrival"), from("r", "{region}"), from("s", "{none}"), from("id", "$oid")),
		`{"f":0,"$oid":1}`, `f="s3://b/eu/f.json" f=0 l=7 at=timestamp:1970-01-01T00:01:00Z r=cell:eu id=1`)
}

func TestFromTakesAnExactSpelling(t *testing.T) {
	expect(t, columns(from("a", "Name"), from("b", "name")), `{"name":1,"Name":2}`, `a=2 b=1`, `{"name":1}`, `b=1`)
	expect(t, columns(from("a", "Name")), `{"name":1,"Name":2}`, `name=1 a=2`, `{"name":1,"NAME":2}`, `broken a: two fields`)
	expect(t, columns(from("share", "Margin %")), `{"Margin $":1,"margin (%)":2}`, `Margin $=1 share=2`, `{"Margin $":1}`, `Margin $=1`)
	expect(t, columns(drop("+1")), `{"+1":1,"-1":2}`, `-1=2`)
}

func TestCamelCaseIsHiddenAsItsColumnWouldBe(t *testing.T) {
	expect(t, columns(drop("phone_number"), hash("user_id", ""), drop("a.b_c")),
		`{"phoneNumber":1,"userId":"x","a":{"bC":1},"a.0.bC":1,"aBC":1}`, `a={} aBC=1 user_id=`+hashed("x"))
	expect(t, columns(drop("userId")), `{"userId":1,"user_id":2}`, `user_id=2`)
}

func TestStreamsKeyAndTimeFollowTheColumns(t *testing.T) {
	in := testrecord.FromJSON(`{"pk":1,"sk":2}`)
	in.Change = record.Change{Key: []string{"pk", "sk"}, At: time.Unix(1, 0), Position: &record.Position{Serial: 5}}
	require.NoError(t, stage(t, columns(from("id", "PK"), from("at", "$arrival")))(func(out *record.Record) error {
		require.Equal(t, `sk=2 id=1 at=timestamp:1970-01-01T00:00:01Z`, testrecord.Show(out))
		require.Equal(t, record.Change{Key: []string{"id", "sk"}, At: in.At, Position: in.Position}, out.Change)
		return nil
	})(in))
	require.Equal(t, []string{"pk", "sk"}, in.Key)
}

func TestHash(t *testing.T) {
	table := columns(hash("email", ""))
	expect(t, table,
		`{"email":"The quick brown fox jumps over the lazy dog"}`, `email="f7bc83f430538424b13298e6aa6fb143ef4d59a14946175997479dbc2d1a3cd8"`,
		`{"email":null}`, `email=null`,
		`{"id":1}`, `id=1`,
		`{"EMAIL":"a","email":"b","Email":"c"}`, `broken email: two fields, with different values, are both for this column`,
		`{"EMAIL":"b","email":"b"}`, `email=`+hashed("b"),
		`{"email":{ "a" : " " }}`, `email=`+hashed(`{"a":" "}`),
	)
	for _, kind := range []record.Kind{record.Cell, record.String, record.Number, record.Float, record.Bytes} {
		in := &record.Record{Fields: []record.Field{{Name: "email", Value: record.Value{Kind: kind, Text: []byte("42")}}}}
		require.Equal(t, []string{"email=" + hashed("42")}, testrecord.Through(t, in, stage(t, table)))
	}
	expect(t, columns(hash("email", "user.email"), from("person", "user")),
		`{"user":{"id":1,"\u0065mail":"\u0061"},"email":"b"}`, `email=`+hashed("a")+` email=`+hashed("b")+` person={"id":1}`,
		`{"email":"b"}`, `email=`+hashed("b"),
	)
}

func TestDrop(t *testing.T) {
	expect(t, columns(drop("user.phone")),
		`{"user":{"phone":1,"id":2,"PHONE":3," phone":4,"ph\u006fne":5},"phone":6}`, `user={"id":2} phone=6`,
		`{"User":[{"phone":1},[{"phone":{"a":2},"b":3}],4]}`, `User=[{},[{"b":3}],4]`,
		`{"user.phone":1,"User Phone":2,"user":null}`, `user=null`,
		`{"user":" {\"phone\":1, \"id\":2}"}`, `user="{\"id\":2}"`,
		`{"user":["{\"phone\":1,\"id\":2}"]}`, `user=["{\"id\":2}"]`,
		`{"user":"\"{\\\"phone\\\":1}\""}`, `user="\"{}\""`,
		`{"user":{ "id" : 2 }}`, `user={ "id" : 2 }`,
		`{"user":"[INFO] signed in {twice}"}`, `user="[INFO] signed in {twice}"`,
		`{"user":"{\"id\":1,\"pho"}`, `broken user: it holds text that looks like JSON`,
		`{"user":"INFO {'Phone': 1}"}`, `broken user: it holds text that looks like JSON`,
		`{"user":"`+strings.Repeat("[", 5000)+strings.Repeat("]", 5000)+`"}`, `broken user: it is nested too deeply`,
	)
	expect(t, columns(drop("a[*].b"), drop("c[1]"), from("first", "a.0"), from("leak", "a.0.b"), from("third", "c.2")),
		`{"a":[{"b":1,"x":2}],"c":[1,2,3]}`, `a=[{"x":2}] c=[1,null,3] first={"x":2} third=3`)
	expect(t, columns(drop("user"), drop("items.email"), from("city", "user.city"), from("leak", "items[1].email")),
		`{"user.name":1,"user.city":2,"user_id":3,"items.0.email":4,"items[1].email":5,"items.0":{"email":6},"items.0.n":7}`,
		`user_id=3 items.0={} items.0.n=7 city=2`)
	expect(t, columns(drop("message"), drop("message.user.token"), from("user", "message.user")),
		`{"message":"{\"user\":{\"token\":1,\"id\":2}}"}`, `user={"id":2}`,
		`{"message":"{cut"}`, ``,
	)
}

func TestPrivateFaultsHoldNoValue(t *testing.T) {
	table := columns(drop("ssn"))
	require.True(t, compile(t, table).Private())
	in := testrecord.FromJSON(`{"ssn":"078`)
	require.NoError(t, stage(t, table)(func(out *record.Record) error {
		require.Equal(t, &record.Fault{Reason: "not an object"}, out.Broken)
		return nil
	})(in))
	require.NotEmpty(t, in.Broken.Value)
}

func TestSettingsThatCannotWork(t *testing.T) {
	_, err := mapping.New(columns(hash("email", "")), nil)
	require.ErrorContains(t, err, `column "email": its hash key is empty`)
	_, err = mapping.New(columns(drop("user.phone"), from("tel", "User.Phone")), nil)
	require.ErrorContains(t, err, `column "tel" would store "User.Phone"`)
}

func clicks(t testing.TB) (record.Emit, *record.Record) {
	table := columns(from("page", "context.page.url"), hash("email", "user.email"), drop("user.phone"), from("line", "$line"))
	table.Where = config.Condition{"type": {"click"}}
	return stage(t, table)(func(*record.Record) error { return nil }), testrecord.FromJSON(`{"id":1,"type":"click","at":"2026-01-01",
		"context":{"ip":"10.0.0.1","page":{"title":"A","url":"https:\/\/example.com"}},"user":{"id":4,"email":"a@example.com","phone":"555"}}`)
}

func TestNoAllocationPerRecord(t *testing.T) {
	emit, r := clicks(t)
	require.Zero(t, testing.AllocsPerRun(100, func() { _ = emit(r) }))
}

func BenchmarkMapping(b *testing.B) {
	emit, r := clicks(b)
	b.ReportAllocs()
	for b.Loop() {
		_ = emit(r)
	}
}

// FuzzHidden wraps a secret in arrays, strings and other spellings as the input directs, among any
// other members.
func FuzzHidden(f *testing.F) {
	f.Add([]byte{0, 1, 2, 3, 4}, `"x":[1,{"b":"]"}]`)
	f.Add([]byte{9, 4, 1, 1, 4, 7, 0, 2}, `"b":"{\"c\":1}"`)
	f.Fuzz(func(t *testing.T, choices []byte, other string) {
		if strings.Contains(other, "SECRET") || testrecord.FromJSON(`{"z":0,`+other+`}`).Broken != nil || len(choices) > 12 {
			return
		}
		value, names := `"SECRET"`, []string{"c", "b"}
		member := func(choice byte) {
			spellings := []string{names[0], strings.ToUpper(names[0]), " " + names[0], fmt.Sprintf(`\u%04x`, names[0][0])}
			value, names = fmt.Sprintf(`{%s, "%s" : %s}`, other, spellings[choice%4], value), names[1:]
		}
		member(byte(len(choices)))
		for _, choice := range choices {
			switch {
			case choice%3 == 0:
				value = `[0,` + value + `]`
			case choice%3 == 1:
				value = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`).Replace(value) + `"`
			case len(names) > 0:
				member(choice)
			}
		}
		if len(names) > 0 {
			member(0)
		}
		for _, hide := range []config.Column{drop("a.b.c"), hash("h", "a.b.c")} {
			table := columns(hide, from("p", "a"), from("q", "a.b"), from("r", "a.1"), from("s", "a.1.b.1.c"))
			got := testrecord.Through(t, testrecord.FromJSON(`{"A":`+value+`,"a":`+value+`}`), stage(t, table))
			require.NotContains(t, got[0], "SECRET")
		}
	})
}

func FuzzMapping(f *testing.F) {
	f.Add(`{"a":[{"b":"{\"c\":[1]}"}],"a.b":2}`, "a[0].b.c", "a.b.c.0", "A")
	f.Fuzz(func(t *testing.T, text, copied, dropped, tested string) {
		table := columns(from("x", copied), drop(dropped), hash("y", tested))
		table.DeleteWhen = config.Condition{tested: {"1"}}
		if m, err := mapping.New(table, map[string][]byte{"arn": {1}}); err == nil {
			emit := func(next record.Emit) record.Emit { return m.File(mapping.Provenance{}, next) }
			require.Len(t, testrecord.Through(t, testrecord.FromJSON(text), emit), 1)
		}
	})
}
