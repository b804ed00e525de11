-- The catalog, with the columns that Redshift's has.

create view standin.pg_namespace as
select oid, nspname, nspowner, nspacl from pg_namespace where nspname not in ('standin', 'pg_toast');

create view standin.pg_class as
select c.oid, relname, relnamespace, reltype, relowner, relkind, relpages, greatest(reltuples, 0) as reltuples, relnatts, relacl,
  exists (select from pg_index where indrelid = c.oid and indisprimary) as relhaspkey,
  (case standin.facts(c.oid) ->> 'diststyle' when 'key' then 1 when 'all' then 8 when 'auto' then 9 else 0 end)::int2 as reldiststyle
from pg_class c join standin.pg_namespace n on n.oid = relnamespace
where relkind in ('r', 'v', 'i');

create view standin.pg_class_info as
select oid as reloid, relname, relnamespace, reltype, relowner, relkind, reltuples, relnatts, reldiststyle,
  (case reldiststyle when 9 then 10 else reldiststyle end)::int2 as releffectivediststyle,
  (standin.facts(oid) ->> 'created')::timestamp as relcreationtime
from standin.pg_class;

create view standin.pg_attribute as
select attrelid, a.attname, a.atttypid, attlen, a.attnum, a.atttypmod, a.attnotnull, attisdropped,
  a.atthasdef or a.attidentity <> '' as atthasdef,
  coalesce(distkey, false) as attisdistkey, coalesce(sortkey, 0) as attsortkeyord
from pg_attribute a left join standin.columns c on rel = attrelid and c.attnum = a.attnum;

create function standin.default_of(c standin.columns) returns text language sql stable
return case
  when c.attidentity <> '' then format('%s(%s, %s, %L::text)',
    case c.attidentity when 'a' then '"identity"' else 'default_identity' end, c.rel, c.attnum - 1, c.facts ->> 'identity')
  when c.atthasdef then (select replace(pg_get_expr(adbin, adrelid), 'standin.', '') from pg_attrdef where adrelid = c.rel and adnum = c.attnum)
end;

create view standin.pg_attrdef as
select rel as adrelid, attnum as adnum, standin.default_of(c) as adbin, standin.default_of(c) as adsrc
from standin.columns c where atthasdef or attidentity <> '';

create view standin.pg_index as select indexrelid, indrelid, indkey, indnatts, indisunique, indisprimary from pg_index;
create view standin.pg_constraint as
select oid, conname, connamespace, contype, conrelid, confrelid, conkey, confkey from pg_constraint where contype in ('p', 'u');
create view standin.pg_type as
select oid, (case typname when 'jsonb' then 'super' when 'bytea' then 'varbyte' else typname end)::name as typname, typnamespace, typlen, typtype from pg_type;
create view standin.pg_description as select * from pg_description;
create view standin.pg_proc as
select p.oid, proname, pronamespace, proowner, pronargs, proargtypes, prosrc from pg_proc p join standin.pg_namespace n on n.oid = pronamespace;
create view standin.pg_user as
select rolname as usename, oid::int as usesysid, rolcreatedb as usecreatedb, rolsuper as usesuper from pg_roles;
create view standin.pg_tables as select schemaname, tablename, tableowner from pg_tables where schemaname <> 'standin';
create view standin.pg_views as select * from pg_views where schemaname <> 'standin';

-- Users' tables and views that the current user may see.
create view standin.relations as
select c.oid as rel, nspname::varchar collate "default" as schema_name, relname::varchar collate "default" as table_name, relkind, relpersistence
from pg_class c join standin.pg_namespace n on n.oid = relnamespace
where relkind in ('r', 'v') and nspname not in ('pg_catalog', 'information_schema')
  and (pg_has_role(relowner, 'usage') or has_table_privilege(c.oid, 'select, insert, update, delete, references'));

create view standin.svv_columns as
select standin.database()::varchar as table_catalog, schema_name as table_schema, table_name,
  attname::varchar collate "default" as column_name, attnum::int as ordinal_position, standin.default_of(c)::varchar as column_default,
  (case when attnotnull then 'NO' else 'YES' end)::varchar as is_nullable,
  standin.format_type(case atttypid when 'text'::regtype then 'varchar'::regtype else atttypid end, null)::varchar as data_type,
  coalesce(information_schema._pg_char_max_length(atttypid, atttypmod), (facts ->> 'size')::int) as character_maximum_length,
  information_schema._pg_numeric_precision(atttypid, atttypmod) as numeric_precision,
  information_schema._pg_numeric_scale(atttypid, atttypmod) as numeric_scale, col_description(rel, attnum)::varchar as remarks,
  (case attcollation when 0 then null when 'standin.case_insensitive'::regcollation then 'case_insensitive' else 'case_sensitive' end)::varchar as collation_name
from standin.relations join standin.columns c using (rel);

create view standin.information_schema_columns as
select table_catalog, table_schema, table_name, column_name, ordinal_position, column_default, is_nullable, data_type,
  character_maximum_length, numeric_precision, numeric_scale
from standin.svv_columns;

create view standin.svv_tables as
select standin.database()::varchar as table_catalog, schema_name as table_schema, table_name,
  (case when relkind = 'v' then 'VIEW' when relpersistence = 't' then 'LOCAL TEMPORARY' else 'BASE TABLE' end)::varchar as table_type,
  obj_description(rel, 'pg_class')::varchar as remarks
from standin.relations;

create view standin.information_schema_tables as select table_catalog, table_schema, table_name, table_type from standin.svv_tables;

create view standin.information_schema_schemata as
select standin.database()::varchar as catalog_name, nspname::varchar as schema_name, pg_get_userbyid(nspowner)::varchar as schema_owner
from standin.pg_namespace where pg_has_role(nspowner, 'usage');
create view standin.information_schema_table_constraints as
select constraint_schema, constraint_name, table_schema, table_name, constraint_type
from information_schema.table_constraints where constraint_type <> 'CHECK' and table_schema <> 'pg_catalog';
create view standin.information_schema_key_column_usage as
select constraint_schema, constraint_name, table_schema, table_name, column_name, ordinal_position
from information_schema.key_column_usage where table_schema <> 'pg_catalog';

create view standin.pg_table_def as
select schema_name as schemaname, table_name as tablename, attname as "column", standin.format_type(atttypid, atttypmod) as type,
  encoding, distkey, sortkey, attnotnull as "notnull"
from standin.relations join standin.columns using (rel) where schema_name = any (current_schemas(true));

create view standin.svv_redshift_columns as
select standin.database()::varchar as database_name, schema_name, table_name, attname::varchar collate "default" as column_name,
  attnum::int as ordinal_position, standin.format_type(atttypid, atttypmod)::varchar as data_type,
  standin.default_of(c)::varchar as column_default, (case when attnotnull then 'NO' else 'YES' end)::varchar as is_nullable,
  encoding::varchar, distkey, sortkey, col_description(rel, attnum)::varchar as remarks
from standin.relations join standin.columns c using (rel);

grant select on all tables in schema standin to public;
