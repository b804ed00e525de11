package stage_test

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/shared/load/stage"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/store"
	"github.com/penstock/penstock/shared/sys/scratch"
)

// vary changes some of a value's fields at random, whichever fields it has.
func vary(t *testing.T, r *rand.Rand, v reflect.Value, oneIn int) {
	texts := []string{"", "plain", "a \"quote\", a \\ and\na line", "\x00\x7f<é\u2028😀", "bad \xff\xfe bytes"}
	text := texts[r.IntN(len(texts))]
	switch kind := v.Kind(); {
	case kind == reflect.Struct && v.Type() != reflect.TypeFor[time.Time]():
		for field, value := range v.Fields() {
			if field.Tag.Get("json") != "-" {
				vary(t, r, value, oneIn)
			}
		}
	case r.IntN(oneIn) > 0:
	case r.IntN(4) == 0:
		v.SetZero()
	case kind == reflect.Struct:
		v.Set(reflect.ValueOf(time.Unix(r.Int64N(1<<32), r.Int64N(1e9)).UTC()))
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		vary(t, r, v.Elem(), 1)
	case kind == reflect.String:
		v.SetString(text)
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(r.Int64N(1<<r.IntN(31)) - 1)
	case v.CanUint():
		v.SetUint(r.Uint64N(200))
	case kind == reflect.Map:
		v.Set(reflect.ValueOf(map[string]string{"name": text}))
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), len(text)%5, 5))
		for i := range v.Len() {
			vary(t, r, v.Index(i), 1)
		}
	default:
		t.Fatalf("a reject has a field of the new type %s", v.Type())
	}
}

func throughJSON(t *testing.T, reject journal.Reject) (back journal.Reject) {
	line, err := json.Marshal(reject)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(line, &back))
	return back
}

// Piles and packers spell rejects by hand, so a field that is added to journal.Reject must be taught to both.
func TestRejectsAreStoredAsTheirTagsSay(t *testing.T) {
	var (
		disk   scratch.Space
		packer journal.Packer
		reject journal.Reject
		pile   stage.Pile
		want   []journal.Reject
	)
	defer disk.Close()
	defer packer.Close()
	pack := func(r *journal.Reject) error { return packer.Add(*r) }
	r := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		before := reject.Common()
		vary(t, r, reflect.ValueOf(&reject).Elem(), 20)
		if r.IntN(4) == 0 { // so that the fields can be cut out of it
			reject.Text = ""
			for _, field := range reject.Origin.Fields {
				reject.Text += strings.Repeat(",", r.IntN(3)*r.IntN(100)+r.IntN(2)) + string(field.Text)
			}
		}
		if !reflect.DeepEqual(before, reject.Common()) {
			require.NoError(t, pile.Each(&disk, pack))
			pile = stage.Pile{}
		}
		for range 1 + 1000*(r.IntN(1000)/999) { // some piles have several chunks
			want = append(want, throughJSON(t, reject))
			require.NoError(t, pile.Add(&disk, &reject))
		}
	}
	require.NoError(t, pile.Each(&disk, pack))
	packed, err := packer.Finish()
	require.NoError(t, err)
	j, batch := journal.New(store.NewFolder(t.TempDir())), journal.NewBatch("t")
	batch.Counts.Rejected = int64(len(want))
	require.NoError(t, j.Prepare(t.Context(), batch, packed))
	require.NoError(t, j.Confirm(t.Context(), batch))
	for got, err := range j.Rejects(t.Context(), batch.Table, batch.ID) {
		require.NoError(t, err)
		require.Equal(t, want[0], got)
		want = want[1:]
	}
	require.Empty(t, want)
}
