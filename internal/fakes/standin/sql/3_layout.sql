-- Distribution, sort keys and encodings are JSON in a field of pg_attribute that ordinary tables
-- don't use, so they commit, roll back, follow renames and vanish with their columns.
-- The table's own facts are on its system column ctid.

create function standin.facts(rel oid, col name default 'ctid') returns jsonb language sql stable
return coalesce((select attfdwoptions[1]::jsonb from pg_attribute where attrelid = rel and attname = col), '{}');

create procedure standin.note(rel oid, col name, facts jsonb) language plpgsql as $$
begin
  update pg_attribute set attfdwoptions = array[jsonb_strip_nulls(standin.facts(rel, col) || facts)::text]
  where attrelid = rel and attname = col;
  if not found then
    raise exception 'column "%" does not exist', col using errcode = '42703';
  end if;
end $$;

create view standin.columns as
select attrelid as rel, attnum, attname, atttypid, atttypmod, attnotnull, attidentity, atthasdef, attcollation, facts,
  facts ? 'distkey' as distkey, coalesce((facts ->> 'sortkey')::int, 0) as sortkey,
  coalesce(nullif(facts ->> 'encoding', 'raw'), case
    when facts ?| '{encoding,sortkey}' or atttypid = any ('{bool,float4,float8}'::regtype[]) then 'none'
    when atttypid = any ('{varchar,bpchar,text,bytea}'::regtype[]) then 'lzo'
    when atttypid = 'jsonb'::regtype then 'zstd' else 'az64' end) as encoding
from pg_attribute, lateral (select coalesce(attfdwoptions[1]::jsonb, '{}') as facts) f
where attnum > 0 and not attisdropped;

create procedure standin.redefine(target regclass, layout jsonb) language plpgsql security definer as $$
declare
  c record;
begin
  -- A dead index keeps its place in the catalog, and enforces nothing. A deferrable key doesn't
  -- let a query select columns that it hasn't grouped.
  update pg_index set indislive = false, indisready = false, indisvalid = false where indrelid = target and indislive;
  update pg_constraint set condeferrable = true where conrelid = target and not condeferrable and contype in ('p', 'u');
  call standin.note(target, 'ctid', layout - '{like,distkey,sortkey,columns}'::text[]);

  for c in select attname from standin.columns where rel = target and distkey and layout ? 'diststyle' loop
    call standin.note(target, c.attname, '{"distkey": null}');
  end loop;
  for c in select attname from standin.columns where rel = target and sortkey <> 0 and layout ? 'sortstyle' loop
    call standin.note(target, c.attname, '{"sortkey": null}');
  end loop;
  for c in
    select key as name, value as facts from jsonb_each(layout -> 'columns')
    union all select layout ->> 'distkey', '{"distkey": true}' where layout ? 'distkey'
    union all select name, jsonb_build_object('sortkey', n) from jsonb_array_elements_text(layout -> 'sortkey') with ordinality as k (name, n)
  loop
    call standin.note(target, c.name, c.facts);
  end loop;
  if exists (select from standin.columns where rel = target and (distkey or sortkey <> 0) and atttypid = any ('{jsonb,bytea}'::regtype[])) then -- [CREATE TABLE]
    raise exception 'a SUPER or VARBYTE column cannot be a distkey or sortkey' using errcode = '0A000';
  end if;
end $$;

create procedure standin.define(target regclass, layout jsonb) language plpgsql security definer as $$
declare
  c record;
begin
  if standin.facts(target) <> '{}' then -- IF NOT EXISTS found it
    return;
  end if;
  call standin.note(target, 'ctid', jsonb_build_object('diststyle', 'auto', 'sortstyle', 'auto', 'created', localtimestamp));
  if layout ? 'like' then
    call standin.note(target, 'ctid', standin.facts((layout ->> 'like')::regclass) - 'created');
    for c in select attname, facts from standin.columns where rel = (layout ->> 'like')::regclass loop
      call standin.note(target, c.attname, c.facts - '{identity,foreign}'::text[]);
    end loop;
  end if;
  call standin.redefine(target, layout);
end $$;

create function standin.is_key(rel oid, attnum int2) returns bool language sql stable
return exists (select from pg_constraint where conrelid = rel and attnum = any (conkey) and contype in ('p', 'u'));

create procedure standin.check_resize(target regclass, col name, size int) language sql as $$
  select standin.refuse('0A000', format('cannot alter column "%s" of relation "%s", %s', col, target, reason))
  from standin.columns, lateral (select case
    when atttypid <> 'varchar'::regtype then 'only the size of a VARCHAR can change'
    when atttypmod - 4 = size then 'target column size should be different'
    when attcollation = 'standin.case_insensitive'::regcollation then 'the stand-in would lose its collation'
    when atthasdef then 'it has a default value'
    when facts ? 'foreign' or standin.is_key(rel, attnum) then 'it has a UNIQUE, PRIMARY KEY or FOREIGN KEY constraint'
    when encoding in ('bytedict', 'runlength', 'text255', 'text32k') then 'its encoding is ' || encoding
  end as reason) r
  where rel = target and attname = col and reason is not null
$$;

create procedure standin.check_drop(target regclass, col name, cascades bool) language sql as $$
  select standin.refuse('0A000', format('cannot drop column "%s" of relation "%s", %s', col, target, reason))
  from standin.columns, lateral (select case
    when distkey or sortkey <> 0 then 'it is a distkey or sortkey column'
    when standin.is_key(rel, attnum) and not cascades then 'a key depends on it'
  end as reason) r
  where rel = target and attname = col and reason is not null
$$;

create procedure standin.check_primary(target regclass, col name) language sql as $$
  select standin.refuse('0A000', 'can not make a nullable column a primary key')
  from standin.columns where rel = target and attname = col and not attnotnull
$$;

create procedure standin.check_layout(target regclass, resorts bool) language sql as $$
  select standin.refuse('0A000', 'cannot alter the distribution or encodings of a table with an interleaved sort key')
  where standin.facts(target) ->> 'sortstyle' = 'interleaved' and not resorts
$$;

create function standin.is_empty(target regclass) returns bool language plpgsql security definer as $$
declare
  empty bool;
begin
  execute format('select not exists (select from %s)', target) into empty;
  return empty;
end $$;

-- Automatic compression samples by loading, which uses up identity values.
create procedure standin.burn_ids(target regclass, n int) language sql security definer as $$
  select nextval(pg_get_serial_sequence(target::text, attname))
  from standin.columns, generate_series(1, n) where rel = target and attidentity <> ''
$$;

-- The rows of a table, and the ratio of its fullest slice to its emptiest.
create function standin.measure(target regclass, distkey name, out live int8, out skew numeric) language plpgsql strict security definer as $$
declare
  slices int := current_setting('standin.slices');
begin
  execute format('select sum(n), case when count(*) < $1 then max(n) else max(n) / min(n)::numeric end
    from (select count(*) as n from %s group by abs(hashtext(%I::text) %% $1)) s', target, distkey)
  into live, skew using slices;
end $$;
