-- Makes this database's types behave as Redshift's do.

create schema standin;
grant usage on schema standin to public;
grant create on schema public to public;

create function standin.refuse(code text, message text) returns text language plpgsql as $$
begin
  raise exception using errcode = code, message = message;
end $$;

-- Text compares, groups and hashes as CHAR does, without its trailing blanks.
-- Functions and LIKE still see them.
update pg_operator set oprcode = ('bpchar' || ltrim(substr(oprcode::text, 5), '_'))::regproc
where oprleft = 'text'::regtype and oprright = 'text'::regtype and oprname in ('=', '<>', '<', '<=', '>', '>=');

update pg_amproc set amproc = new::regproc
from (values ('bttextcmp', 'bpcharcmp'), ('bttextsortsupport', 'bpchar_sortsupport'),
             ('hashtext', 'hashbpchar'), ('hashtextextended', 'hashbpcharextended')) as swap (old, new)
where amproc = old::regproc and amproclefttype = 'text'::regtype;

create collation standin.case_insensitive (provider = icu, locale = 'und-u-ks-level2', deterministic = false);

-- VARCHAR(n) counts bytes. A cast cuts; an assignment may drop only blanks.
create function standin.cut(value text, size int, explicit bool) returns text language plpgsql immutable as $$
begin
  if not explicit and octet_length(rtrim(value)) > size then
    raise exception 'value too long for type character varying(%)', size using errcode = '22001';
  end if;
  value := left(value, size);
  while octet_length(value) > size loop
    value := left(value, -greatest(1, (octet_length(value) - size) / 4));
  end loop;
  return value;
end $$;

create function standin.fit(varchar, int, bool) returns varchar language sql immutable
return case when $2 >= 4 and octet_length($1) > $2 - 4 then standin.cut($1, $2 - 4, $3)::varchar else $1 end;

create function standin.no_text(bool) returns varchar language sql
return standin.refuse('42846', 'cannot cast type boolean to character varying');

update pg_cast set castfunc = 'standin.fit'::regproc
where castsource = 'varchar'::regtype and casttarget = 'varchar'::regtype;
update pg_cast set castfunc = 'standin.no_text'::regproc
where castsource = 'bool'::regtype and casttarget = 'varchar'::regtype;

-- SUPER is jsonb. Only a scalar survives a cast to VARCHAR.
create function standin.super_text(jsonb) returns varchar language sql immutable
return case when jsonb_typeof($1) not in ('object', 'array') then $1 #>> '{}' end;
create cast (jsonb as varchar) with function standin.super_text;
