package standin_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/fakes/standin"
)

const sample = `create table t (id int, v varchar(10), ok boolean);
	insert into t values (1, 'a', true), (2, null, false), (3, 'c', null);
	create table u (id int, v varchar(10)); insert into u values (3, 'x'), (4, 'y')`

func TestRefusals(t *testing.T) {
	_, c := start(t, standin.Options{})
	c.run(sample)
	for code, statements := range map[string][]string{
		"22003": {"select extract(epoch from timestamp '2039-01-01 00:00:00')"},
		"42P22": {"create table c (v varchar(9) collate case_insensitive); insert into c values ('A'); select * from t join c on t.v = c.v"},
		"42601": {
			"insert into t values (1) on conflict do nothing",
			"insert into t values (1) returning id",
			"delete from t returning id",
			"with x as (select 1) insert into t select * from x",
			"select distinct on (id) id from t",
			"select * from t, lateral (select 1) x",
			"select count(*) filter (where ok) from t",
			"select rank() over w from t window w as (order by id)",
			"select sum(id) over (order by id) from t",
			"select last_value(id) over (order by id) from t",
			"select sum(id) over (order by id range unbounded preceding) from t",
			"select max(v order by id) from t",
			"select * from t where id is distinct from 1",
			"select * from (values (1)) x (a)",
			"select * from t where id = any ('{1}')",
			"select array[1]",
			"select '{1}'::int[]",
			"select E'a'",
			"select v ->> 'a' from t",
			"select * from t for update",
			"select * from t qualify rank() over (order by id) = 1",
			"select id from t except all select id from u",
			"savepoint s",
			"do $$ begin end $$",
			"discard all",
			"copy t from stdin",
			"copy t from 's3://a/b' iam_role default header",
			"create temp table x (a int) on commit drop",
			"create index i on t (id)",
			"create sequence s",
			"create table x (a int check (a > 0))",
			"create table x (tag int)",
			"create table x (a int generated always as identity)",
			"create table x (like t including all)",
			"lock t in exclusive mode",
			"lock t nowait",
			"delete from t as x",
			"delete from t x using u",
			"update t set (id, v) = (1, 'a')",
			"merge into t x using u on x.id = u.id remove duplicates",
			"merge into t using u on t.id = u.id when matched then delete",
			"merge into t using u on t.id = u.id when matched and ok then delete when not matched then insert values (1)",
			"alter table t add a int, add b int",
			"alter table t add a int identity(1, 1)",
			"alter table t alter column id drop not null",
			"vacuum analyze t",
			"analyze t, u",
			"select 'a\\'",
		},
		"42883": {
			"select generate_series(1, 2)", "select string_agg(v, ',') from t", "select pg_advisory_lock(1)",
			"select lag(id, 1, 0) over (order by id) from t", "select concat('a', 'b', 'c')", "select max(ok) from t",
		},
		"0A000": {
			"select rank() over (partition by id, 0 order by v) from t",
			"select rank() over (partition by id, x.life order by v) from (select t.*, 0 as life from t) x",
			"select now(), id from t", "select substr(v, 1) from t", "select current_schema() from svv_columns",
			"select * from information_schema.columns, t",
			"select * from t where (id, v) < (2, 'a')",
			"select (select u.v from u where u.id = t.id limit 1) from t",
			"select * from t where exists (select 1 from u where exists (select 1 from u w where w.id = t.id))",
			"select * from t where exists (select 1 from (select id, rank() over (order by id) from u) w where w.id = t.id)",
			"merge into t using (select * from t) s on t.id = s.id remove duplicates",
			"create table x (like t) distkey (id)",
			"create table x (a super sortkey)",
			"create table x (a smallint identity(1, 1))",
			"alter table t add a int not null",
			"alter table t add primary key (id)",
			"create table x (a int) interleaved sortkey (a); alter table x alter distkey a",
			"alter table t alter column id type bigint",
			"copy t from 's3://a/b' iam_role default format as parquet",
		},
		"42704": {"create table x (a uuid)", "create table x (a serial)", "select '1'::jsonb", "set standard_conforming_strings to on"},
		"22023": {"create table x (a varchar(65536))", "create table x (a decimal(39))", "create table x (a decimal(38, 38))", "set statement_timeout to '1s'"},
		"42501": {"set client_min_messages to error"},
		"42846": {"select ok::varchar from t"},
		"42P01": {"select * from pg_stat_activity"},
		"42P16": {"create temp table public.x (a int)", "create table x (a int) diststyle even distkey (a)"},
		"XX000": {
			"update t set v = u.v from u left join u w on w.id = u.id where u.id = t.id",
			"select listagg(relname) from pg_class",
			"copy t from 's3://a/b'",
			"merge into t using (select 1 as id union all select 1) s on t.id = s.id when matched then delete when not matched then insert values (1)",
		},
	} {
		for _, sql := range statements {
			c.refuses(sql, code)
		}
	}
}

func TestQueries(t *testing.T) {
	_, c := start(t, standin.Options{})
	c.run(sample)
	for sql, want := range map[string]string{
		`select 'a\\b\'c''\101' /* ; /* */ */ -- ;`:                                                                                   `a\b'c'A`,
		`select "ID", T.V from "T" where id = 1`:                                                                                      "1|a",
		"select top 1 id from t order by id desc":                                                                                     "3",
		"with x (n) as (select id from t) select n from x minus select id from u order by 1":                                          "1;2",
		"select count(*) from ((select id from t) union all (select id from u))":                                                      "5",
		"select t.id from t left join u using (id) where u.v is null order by 1":                                                      "1;2",
		"select id from t where not exists (select 1 from u where u.id = t.id and true) and id not in (1) and id between 1 and 2 + 1": "2",
		"select id from t where (id, 'x') in (select id, v from u)":                                                                   "3",
		"select case when ok then 'y' else 'n' end, decode(v, null, 0, 1), nvl(v, '-'), nvl2(v, 1, 2) from t where id = 2":            "n|0|-|2",
		"select sum(id), avg(id::bigint) , avg(id * 1.0), approximate count(distinct v), median(id) from t":                           "6|2|2.0|2|2",
		"select left(sha2('a', 256), 8), json_size(json_parse('[1, 2]'))":                                                             "ca978112|5",
		"select avg(id) from u": "3",
		"select listagg(v, ',') within group (order by id desc) from t":                                                                             "c,a",
		"select last_value(v ignore nulls) over (order by id rows unbounded preceding) from t":                                                      "a;a;c",
		"select first_value(v) ignore nulls over (order by id rows between current row and unbounded following) from t":                             "a;c;c",
		"select lag(v) ignore nulls over (order by id), lead(id, 1) over (order by id) from t":                                                      "NULL|2;a|3;a|NULL",
		"select * from t x qualify row_number() over (order by id desc) = 1":                                                                        "3|c|NULL",
		"select x.id, rank() over (order by id) r from t x qualify r < 3 order by id desc":                                                          "2|2;1|1",
		"select cast(1.5 as decimal), cast('1' || '2' as int), -1::int, cast(-1 as varchar)":                                                        "2|12|-1|-1",
		"select substring('abc' from 2 for 1), split_part('a|b', '|', 2), trim(both 'x' from 'xax'), position('b' in 'ab'), concat('a', null)":      "b|b|a|2|NULL",
		"select regexp_replace('aXaX', 'X'), regexp_substr('a', 'b'), round(1.25::float, 1)":                                                        "aa||1.3",
		"select dateadd(month, 1, '2026-01-31'), datediff(day, '2026-01-01 23:59', '2026-01-02 00:01'), extract(epoch from timestamp '1970-01-02')": "2026-02-28 00:00:00|1|86400",
		"select getdate() > sysdate - interval '1 minute', trunc(sysdate) = current_date from t limit 1":                                            "t|t",
		"select convert_timezone('Asia/Tokyo', '2026-01-01'), date_trunc('month', date '2026-01-15')":                                               "2026-01-01 09:00:00|2026-01-01 00:00:00",
		`select json_serialize(json_parse('{"a": [1, "b c"]}')), json_parse('"s"')::varchar, json_parse('[1]')::varchar, '[1]'::super`:              `{"a":[1,"b c"]}|s|NULL|"[1]"`,
		`select json_extract_path_text('{"a":{"b":1}}', 'a', 'b'), to_hex(from_hex('00ff')), 'a'::varbyte`:                                          "1|00ff|61",
		"select version() like 'PostgreSQL 8.0.2%Redshift%', current_schema(), current_database(), current_user":                                    "t|public|dev|loader",
		"select has_table_privilege('t', 'select'), has_schema_privilege('public', 'create'), has_database_privilege('dev', 'temp')":                "t|t|t",
	} {
		c.gives(sql, want)
	}
}

func TestChanges(t *testing.T) {
	_, c := start(t, standin.Options{})
	c.run(sample, "update t as x set v = u.v, ok = default from u where u.id = x.id",
		"with gone as (select 1 as id) delete from t using gone g where g.id = t.id",
		"insert into t (id) (with n as (select 9 as id) select id from n)")
	c.gives("select id, v from t order by id", "2|NULL;3|x;9|NULL")

	c.run("insert into u values (3, 'twin')",
		"merge into u using (select id, v from t) s on u.id = s.id remove duplicates")
	c.gives("select * from u order by id", "2|NULL;3|x;4|y;9|NULL")
}

func TestTextIgnoresTrailingBlanksAndCountsBytes(t *testing.T) {
	_, c := start(t, standin.Options{})
	c.run("create table t (v varchar(3), w text)", "insert into t (v) values ('a'), ('a  '), ('B'), ('é')")
	c.gives("select count(*) from t where v = 'a '", "2")
	c.gives("select count(*) from t x join t y on lower(x.v) = y.v || ''", "5")
	c.gives("select rtrim(v), count(*) from t group by v order by v", "B|1;a|2;é|1")
	c.gives("select count(*) from (select distinct v from t)", "3")
	c.gives("select count(*) over (partition by v) from t where v like 'a%'", "2;2")
	c.gives("select len(v), v || '.' from t where v like '% '", "3|a  .")

	c.refuses("insert into t (v) values ('éé')", "22001")
	c.refuses("update t set w = repeat('x', 257)", "22001")
	c.gives("select 'éé'::varchar(3), len(repeat('x', 300)::text)", "é|300")
}

func TestQuotedNamesKeepTheirCaseOnlyIfAsked(t *testing.T) {
	_, c := start(t, standin.Options{})
	const create = `create table t ("A" int, a int)`
	c.refuses(create, "42701")
	c.run("set enable_case_sensitive_identifier to true", create)
	c.gives("select column_name from svv_columns order by 1", "A;a")
}

func TestLongNames(t *testing.T) {
	_, c := start(t, standin.Options{})
	stem := strings.Repeat("n", 126)
	c.run("create table "+stem+" ("+stem+"a int, "+stem+"b int)", "insert into "+stem+" values (1, 2)")
	c.refuses("alter table "+stem+" add "+stem+"az int", "42701")
	c.gives("select column_name from svv_columns where table_name = '"+stem+"' order by ordinal_position", stem+"a;"+stem+"b")

	var n int
	require.NoError(t, c.QueryRow(t.Context(), "select count(*) from svv_columns where table_name = $1", stem).Scan(&n))
	require.Equal(t, 2, n)
	result := c.PgConn().ExecParams(t.Context(), "select * from "+stem, nil, nil, nil, nil).Read()
	require.Equal(t, stem+"b", result.FieldDescriptions[1].Name)
}
