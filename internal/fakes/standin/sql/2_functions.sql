-- The functions that PostgreSQL lacks, or has with another meaning.

create function standin.first_argument(anyelement, anycompatible) returns anyelement language sql immutable strict as 'select $1';
create function standin.keep_first(anyelement, anyelement) returns anyelement language sql immutable strict as 'select $1';
create function standin.keep_last(anyelement, anyelement) returns anyelement language sql immutable strict as 'select $2';
create aggregate standin.first_known(anyelement) (sfunc = standin.keep_first, stype = anyelement);
create aggregate standin.last_known(anyelement) (sfunc = standin.keep_last, stype = anyelement);

-- The sum and the average of integers are BIGINT.
create aggregate standin.sum(int2) (sfunc = int2_sum, stype = int8);
create aggregate standin.sum(int4) (sfunc = int4_sum, stype = int8);
create aggregate standin.sum(int8) (sfunc = int8pl, stype = int8);
create aggregate standin.sum(numeric) (sfunc = numeric_add, stype = numeric);
create aggregate standin.sum(float8) (sfunc = float8pl, stype = float8);

create function standin.tally(numeric[], numeric) returns numeric[] language sql immutable strict return array[$1[1] + $2, $1[2] + 1];
create function standin.tally(numeric[], int8) returns numeric[] language sql immutable strict return array[$1[1] + $2, $1[2] + 1];
create function standin.tally(numeric[], int4) returns numeric[] language sql immutable strict return array[$1[1] + $2, $1[2] + 1];
create function standin.tally(numeric[], int2) returns numeric[] language sql immutable strict return array[$1[1] + $2, $1[2] + 1];
create function standin.mean(numeric[]) returns numeric language sql immutable return trunc($1[1] / nullif($1[2], 0), scale($1[1]));
create function standin.whole_mean(numeric[]) returns int8 language sql immutable return standin.mean($1);
create aggregate standin.avg(int2) (sfunc = standin.tally, stype = numeric[], initcond = '{0,0}', finalfunc = standin.whole_mean);
create aggregate standin.avg(int4) (sfunc = standin.tally, stype = numeric[], initcond = '{0,0}', finalfunc = standin.whole_mean);
create aggregate standin.avg(int8) (sfunc = standin.tally, stype = numeric[], initcond = '{0,0}', finalfunc = standin.whole_mean);
create aggregate standin.avg(numeric) (sfunc = standin.tally, stype = numeric[], initcond = '{0,0}', finalfunc = standin.mean);
create aggregate standin.avg(float8) (sfunc = float8_accum, stype = float8[], initcond = '{0,0,0}', finalfunc = float8_avg);

create function standin.round(numeric, int default 0) returns numeric language sql immutable return round($1, $2);
create function standin.round(float8, int default 0) returns float8 language sql immutable return round($1::numeric, $2);
create function standin.trunc(numeric, int default 0) returns numeric language sql immutable return trunc($1, $2);
create function standin.trunc(float8, int default 0) returns float8 language sql immutable return trunc($1::numeric, $2);
create function standin.trunc(timestamp) returns date language sql immutable return $1::date;

create function standin.regexp_replace(text, text, text default '') returns text language sql immutable return regexp_replace($1, $2, $3, 'g');
create function standin.to_hex(int8) returns text language sql immutable return to_hex($1);
create function standin.to_hex(bytea) returns text language sql immutable return encode($1, 'hex');
create function standin.to_hex(text) returns text language sql stable return encode(convert_to($1, 'UTF8'), 'hex');
create function standin.sha2(text, int) returns text language sql stable
return encode(case $2 when 224 then sha224(convert_to($1, 'UTF8')) when 384 then sha384(convert_to($1, 'UTF8'))
  when 512 then sha512(convert_to($1, 'UTF8')) else sha256(convert_to($1, 'UTF8')) end, 'hex');

create function standin.getdate() returns timestamp language sql stable return date_trunc('second', statement_timestamp()::timestamp);
create function standin.date_trunc(text, date) returns timestamp language sql immutable return date_trunc($1, $2::timestamp);
create function standin.date_trunc(text, timestamp) returns timestamp language sql immutable return date_trunc($1, $2);
create function standin.date_trunc(text, timestamptz) returns timestamptz language sql stable return date_trunc($1, $2);
create function standin.convert_timezone(text, text, timestamp) returns timestamp language sql stable return timezone($2, timezone($1, $3));
create function standin.convert_timezone(text, timestamp) returns timestamp language sql stable return standin.convert_timezone('UTC', $1, $2);

-- EXTRACT gives an INTEGER, unless it is from a TIMESTAMPTZ.
create function standin.extracted(value numeric, source regtype) returns int8 language sql immutable
return case source when 'timestamptz'::regtype then floor(value)::int8 else floor(value)::int4 end;

create function standin.dateadd(part text, n int8, t timestamp) returns timestamp language sql stable
return t + n * (case part when 'quarter' then '3 months' else '1 ' || part end)::interval;

-- DATEDIFF counts the boundaries crossed. Its weeks start on Sunday.
create function standin.ordinal(part text, t timestamp) returns numeric language sql stable
return floor(case part
  when 'year' then extract(year from t)
  when 'quarter' then extract(year from t) * 4 + extract(quarter from t)
  when 'month' then extract(year from t) * 12 + extract(month from t)
  when 'week' then (extract(epoch from t) / 86400 + 4) / 7
  else extract(epoch from t) / extract(epoch from ('1 ' || part)::interval) end);
create function standin.datediff(part text, a timestamp, b timestamp) returns int8 language sql stable
return standin.ordinal(part, b) - standin.ordinal(part, a);

create function standin.compact(jsonb) returns text language sql immutable
return regexp_replace($1::text, '("(?:[^"\\]|\\.)*")| ', '\1', 'g');
create function standin.json_serialize(jsonb) returns varchar language sql
return case when octet_length(standin.compact($1)) > 65535
  then standin.refuse('XX000', 'JSON_SERIALIZE() result exceeds the maximum VARCHAR size') else standin.compact($1) end;
create function standin.json_extract_path_text(text, variadic text[]) returns text language sql immutable strict
return coalesce($1::json #>> $2, '');

create function standin.version() returns text language sql immutable
return 'PostgreSQL 8.0.2 on i686-pc-linux-gnu, compiled by GCC gcc (GCC) 3.4.2 20041017 (Red Hat 3.4.2-6.fc3), Redshift 1.0.0';
create function standin.database() returns text language sql stable return current_setting('standin.database');
create function standin.user_id(name) returns int language sql stable return (select oid::int from pg_roles where rolname = $1);
create function standin.setting(text) returns text language sql stable
return coalesce(nullif(current_setting('standin.' || $1, true), ''),
  (select setting from pg_settings where name = $1 and unit = 'ms'), current_setting($1, true), 'default');
create function standin.setting(variable text, error_if_undefined bool) returns text language sql stable
return nullif(current_setting(variable, not error_if_undefined), '');
create function standin.has_database_privilege(text, text, text) returns bool language sql stable
return has_database_privilege($1::name, case $2 when standin.database() then current_database()::text else $2 end, $3);
create function standin.has_database_privilege(text, text) returns bool language sql stable
return standin.has_database_privilege(current_user::text, $1, $2);
create function standin.format_type(oid, int) returns text language sql stable
return case $1 when 'jsonb'::regtype then 'super' when 'bytea'::regtype then 'binary varying' else format_type($1, $2) end;
create procedure standin.cancel(int) language sql as 'select pg_cancel_backend($1)';
