BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL statement_timeout = 43200000;
SET LOCAL tcp_keepalives_idle = 30;
SET LOCAL tcp_keepalives_interval = 10;
SET LOCAL idle_in_transaction_session_timeout = '30min';
SELECT set_config('client_connection_check_interval', '1s', true) WHERE current_setting('server_version_num')::int >= 140000 AND strpos(version(), 'linux') > 0;
SET LOCAL jit = off;
SET LOCAL work_mem = '128MB';
SET CONSTRAINTS ALL IMMEDIATE;
LOCK TABLE "penstock"."t_59053f4e81f9_state" IN EXCLUSIVE MODE;
SELECT to_regclass('"test"."t"')::oid, to_regclass('"test"."t_history"')::oid, to_regclass('"penstock"."t_59053f4e81f9_deleted"')::oid, to_regclass('"penstock"."t_59053f4e81f9_state"')::oid, to_regnamespace('"test"')::oid, to_regclass('"penstock"."t_59053f4e81f9_patches"')::oid;
SELECT relkind, relhasrules OR relrowsecurity OR (relhassubclass AND relkind = 'r'), relhastriggers, relchecks, relhassubclass
FROM pg_class WHERE oid = OID;
SELECT indisprimary, indisunique, indnkeyatts, indkey, indcollation FROM pg_index
WHERE indrelid = OID AND indisvalid AND indpred IS NULL AND indexprs IS NULL
  AND (indisunique OR pg_index_column_has_property(indexrelid, 1, 'orderable')) ORDER BY indexrelid;
SELECT attnum, attname, atttypid, format_type(atttypid, atttypmod), format_type(atttypid, -1),
  attcollation, attnotnull, attidentity, attgenerated, atthasdef
FROM pg_attribute WHERE attrelid = OID AND attnum > 0 AND NOT attisdropped ORDER BY attnum;
SELECT "state", (SELECT MAX("number") FROM "penstock"."t_59053f4e81f9_ledger"),
  (SELECT MAX(batch) FROM "penstock"."t_59053f4e81f9_ledger" WHERE "number" = (SELECT MAX("number") FROM "penstock"."t_59053f4e81f9_ledger")),
  EXISTS (SELECT 1 FROM pg_publication), CASE WHEN has_function_privilege('pg_control_system()', 'execute') THEN
  left(md5(query_to_xml('SELECT system_identifier FROM pg_control_system()', false, true, '')::text), 8) END
FROM "penstock"."t_59053f4e81f9_state";
SET LOCAL lock_timeout = 1500;
ALTER TABLE "test"."t" ALTER COLUMN "n" TYPE numeric USING CAST("n" AS numeric);
ALTER TABLE "test"."t" ADD COLUMN "day" date;
CREATE TABLE "penstock"."t_59053f4e81f9_patches" (
  "id" bigint,
  "v" bigint,
  "_penstock_fields" varchar(8192)
);
ALTER TABLE "penstock"."t_59053f4e81f9_patches" REPLICA IDENTITY FULL;
CREATE INDEX ON "penstock"."t_59053f4e81f9_patches" ("id");
SET LOCAL lock_timeout TO DEFAULT;
SELECT MAX("place") FROM "test"."t";
SAVEPOINT penstock_turn;
SET LOCAL lock_timeout = 250;
SET CONSTRAINTS ALL DEFERRED;
SAVEPOINT penstock;
CREATE TEMP TABLE penstock_staging ("id" bigint, "v" bigint, "x" text, "n" numeric, "place" bigint, "day" date, "_penstock_seq" bigint) ON COMMIT DROP;
COPY penstock_staging ("id", "v", "n", "day", "_penstock_seq") FROM STDIN (FORMAT binary);
SELECT * FROM (
  SELECT _penstock_seq, CASE
    WHEN NOT (n > 0) THEN 0 END AS failed
  FROM penstock_staging "t"
) _s
WHERE failed IS NOT NULL;
INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "v", _penstock_fields)
SELECT _t."id", _t."v", CAST('11' || CASE WHEN NOT COALESCE(_t."v" <= '1' AND _t."day" IS NULL, FALSE) THEN '1' ELSE '0' END AS varchar(3))
FROM "test"."t" _t
WHERE EXISTS (SELECT 1 FROM penstock_staging _s WHERE _t."id" = _s."id" AND (TRUE) AND NOT COALESCE(_t."v" > _s."v", FALSE))
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_patches" _n WHERE _n."id" = _t."id" AND _n."v" = _t."v");
CREATE TEMP TABLE penstock_shared ("id" bigint, "_penstock_partial" integer) ON COMMIT DROP;
INSERT INTO penstock_shared
SELECT _s."id", MAX(CASE WHEN (TRUE) THEN 1 ELSE 0 END)
FROM penstock_staging _s GROUP BY _s."id" HAVING COUNT(*) > 1;
CREATE TEMP TABLE penstock_late ("_penstock_seq" bigint) ON COMMIT DROP;
INSERT INTO penstock_late
SELECT _s._penstock_seq FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."v" >= (SELECT "v" FROM penstock_staging ORDER BY 1 LIMIT 1) AND _t."v" > _s."v");
SET LOCAL enable_hashjoin = off;
SET LOCAL enable_mergejoin = off;
UPDATE "test"."t" AS _t
SET "v" = _s."v",
  "n" = _s."n",
  "day" = _s."day"
FROM penstock_staging _s
WHERE _t."id" = _s."id"
  AND NOT COALESCE(_t."v" > _s."v", FALSE);
SET LOCAL enable_hashjoin TO DEFAULT;
SET LOCAL enable_mergejoin TO DEFAULT;
INSERT INTO "test"."t" ("id", "v", "n", "day", "place")
SELECT _s."id", _s."v", _s."n", _s."day", 1 + ROW_NUMBER() OVER (ORDER BY _s."_penstock_seq")
FROM penstock_staging _s
WHERE NOT EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id");
INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "v", _penstock_fields)
SELECT _s."id", _s."v", CAST('0' || '11' AS varchar(3))
FROM (
SELECT * FROM penstock_staging _s
WHERE (TRUE)
UNION ALL
SELECT * FROM penstock_staging _s
WHERE NOT COALESCE((TRUE), FALSE)
  AND EXISTS (SELECT 1 FROM penstock_shared _o WHERE _o."id" = _s."id" AND _o._penstock_partial = 1)
) _s;
SET CONSTRAINTS ALL IMMEDIATE;
SET LOCAL lock_timeout TO DEFAULT;
SELECT to_regclass('"test"."t"')::oid, to_regclass('"test"."t_history"')::oid, to_regclass('"penstock"."t_59053f4e81f9_deleted"')::oid, to_regclass('"penstock"."t_59053f4e81f9_state"')::oid, to_regnamespace('"test"')::oid, to_regclass('"penstock"."t_59053f4e81f9_patches"')::oid;
SELECT attnum, attname, atttypid, format_type(atttypid, atttypmod), format_type(atttypid, -1),
  attcollation, attnotnull, attidentity, attgenerated, atthasdef
FROM pg_attribute WHERE attrelid = OID AND attnum > 0 AND NOT attisdropped ORDER BY attnum;
SELECT relkind, relhasrules OR relrowsecurity OR (relhassubclass AND relkind = 'r'), relhastriggers, relchecks, relhassubclass
FROM pg_class WHERE oid = OID;
SELECT indisprimary, indisunique, indnkeyatts, indkey, indcollation FROM pg_index
WHERE indrelid = OID AND indisvalid AND indpred IS NULL AND indexprs IS NULL
  AND (indisunique OR pg_index_column_has_property(indexrelid, 1, 'orderable')) ORDER BY indexrelid;
SELECT attnum, attname, atttypid, format_type(atttypid, atttypmod), format_type(atttypid, -1),
  attcollation, attnotnull, attidentity, attgenerated, atthasdef
FROM pg_attribute WHERE attrelid = OID AND attnum > 0 AND NOT attisdropped ORDER BY attnum;
UPDATE "penstock"."t_59053f4e81f9_state" SET "state" = E'{"format":2,"ledger":"ID","home":"HOME","table_id":"OID","columns":["id","v","x","n","place","day"],"origins":{"0c7605a21a8d":1,"42b9b02e12b5":1,"d2f8101d0168":1,"dcf720d15d8e":1,"f4fe760b9209":1},"numbers":{"place":2},"memory":{"fields":{"day":["day"],"id":["id"],"n":["n"],"v":["v"],"x":["x"]},"review":{"begun":true},"fed":{"version":"v","columns":["x","n","day"],"additions":[{"from":2,"to":3,"highest":"1"}],"noted":true},"settings":[{"Name":{"Schema":"test","Table":"t"},"Key":["id"],"Version":["v"],"RowNumber":"place","Checks":[{"Name":"positive","Condition":"n \\u003e 0"}]}]}}';
INSERT INTO "penstock"."t_59053f4e81f9_ledger" ("number", "batch", "url", "status", "request", "size", "stamp", "digest", "read_to", "tail_unused", "records", "rejected", "mode", "loaded_at")
SELECT * FROM unnest(
  '{"2"}'::bigint[],
  '{"BATCH"}'::text[],
  '{"/in/b.json"}'::text[],
  '{"loaded"}'::text[],
  '{""}'::text[],
  '{"42"}'::bigint[],
  '{"STAMP"}'::text[],
  '{"DIGEST"}'::text[],
  '{"41"}'::bigint[],
  '{"false"}'::boolean[],
  '{"1"}'::bigint[],
  '{"0"}'::bigint[],
  '{"upsert"}'::text[],
  '{"NOW"}'::timestamptz[]);
COMMIT;
