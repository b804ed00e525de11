SELECT nspname, relname, c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE relkind IN ('r', 'p', 'f') AND CAST(c.oid AS bigint) IN ('OID');

SELECT SUM(records - rejected) FROM "penstock"."t_59053f4e81f9_ledger" WHERE status IN ('loaded', 'partial');

