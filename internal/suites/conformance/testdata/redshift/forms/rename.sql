SELECT nspname, relname, c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE relkind IN ('r', 'p', 'f') AND relname LIKE 't%';

ALTER TABLE "penstock"."t_59053f4e81f9_state" RENAME TO "_penstock_moving_OID";

