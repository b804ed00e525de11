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
CREATE TABLE "penstock"."t_59053f4e81f9_deleted" (
  "id" bigint,
  "v" bigint
);
ALTER TABLE "penstock"."t_59053f4e81f9_deleted" REPLICA IDENTITY FULL;
CREATE INDEX ON "penstock"."t_59053f4e81f9_deleted" ("id");
CREATE TABLE "penstock"."t_59053f4e81f9_patches" (
  "id" bigint,
  "v" bigint,
  "_penstock_fields" varchar(8192)
);
ALTER TABLE "penstock"."t_59053f4e81f9_patches" REPLICA IDENTITY FULL;
CREATE INDEX ON "penstock"."t_59053f4e81f9_patches" ("id");
SAVEPOINT penstock_turn;
SET LOCAL lock_timeout = 250;
SET CONSTRAINTS ALL DEFERRED;
SAVEPOINT penstock;
CREATE TEMP TABLE penstock_staging ("id" bigint, "v" bigint, "x" text, "n" bigint, "_penstock_seq" bigint, "_penstock_delete" boolean, "_penstock_has" varchar(2)) ON COMMIT DROP;
COPY penstock_staging ("id", "v", "x", "n", "_penstock_seq", "_penstock_delete", "_penstock_has") FROM STDIN (FORMAT binary);
INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "v", _penstock_fields)
SELECT _t."id", _t."v", CAST('11' AS varchar(2))
FROM "test"."t" _t
WHERE EXISTS (SELECT 1 FROM penstock_staging _s WHERE _t."id" = _s."id" AND NOT _s."_penstock_delete" AND (_s."_penstock_has" LIKE '%0%') AND NOT COALESCE(_t."v" > _s."v", FALSE))
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_patches" _n WHERE _n."id" = _t."id" AND _n."v" = _t."v");
CREATE TEMP TABLE penstock_shared ("id" bigint, "_penstock_partial" integer) ON COMMIT DROP;
INSERT INTO penstock_shared
SELECT _s."id", MAX(CASE WHEN NOT _s."_penstock_delete" AND (_s."_penstock_has" LIKE '%0%') THEN 1 ELSE 0 END)
FROM penstock_staging _s GROUP BY _s."id" HAVING COUNT(*) > 1;
CREATE TEMP TABLE penstock_late ("_penstock_seq" bigint) ON COMMIT DROP;
INSERT INTO penstock_late
SELECT _s._penstock_seq FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."v" >= (SELECT "v" FROM penstock_staging ORDER BY 1 LIMIT 1) AND _t."v" > _s."v")
UNION ALL
SELECT _s._penstock_seq FROM penstock_staging _s
WHERE NOT EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."v" > _s."v")
  AND EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_deleted" _d WHERE _d."id" = _s."id" AND _d."v" > _s."v");
CREATE TEMP TABLE penstock_winners ("id" bigint, "v" bigint, "x" text, "n" bigint, "_penstock_seq" bigint, "_penstock_delete" boolean, "_penstock_has" varchar(2), "_penstock_oldest_1" bigint) ON COMMIT DROP;
INSERT INTO penstock_winners ("id", "v", "x", "n", "_penstock_seq", "_penstock_delete", "_penstock_has", "_penstock_oldest_1")
SELECT _s."id", _s."v", _s."x", _s."n", _s."_penstock_seq", _s."_penstock_delete", _s."_penstock_has", _s."v"
FROM penstock_staging _s
WHERE NOT EXISTS (SELECT 1 FROM penstock_shared _o WHERE _o."id" = _s."id")
UNION ALL
SELECT "id", "v", "x", "n", "_penstock_seq", "_penstock_delete", "_penstock_has", "_penstock_oldest_1"
FROM (
SELECT _penstock_place,
  _penstock_count,
  "id",
  "v",
  LAG("x", CAST(_penstock_place - _penstock_latest[1] AS integer)) OVER (PARTITION BY "id", "_penstock_delete" ORDER BY _penstock_place) AS "x",
  LAG("n", CAST(_penstock_place - _penstock_latest[2] AS integer)) OVER (PARTITION BY "id", "_penstock_delete" ORDER BY _penstock_place) AS "n",
  "_penstock_seq",
  "_penstock_delete",
  CASE WHEN _penstock_latest[1] IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN _penstock_latest[2] IS NOT NULL THEN '1' ELSE '0' END AS "_penstock_has",
  "_penstock_oldest_1"
FROM (
SELECT *, ARRAY[MAX(CASE WHEN get_byte(textsend("_penstock_has"), 0) = 49 THEN _penstock_place END) OVER so_far,
  MAX(CASE WHEN get_byte(textsend("_penstock_has"), 1) = 49 THEN _penstock_place END) OVER so_far] AS _penstock_latest
FROM (
SELECT _s.*, ROW_NUMBER() OVER (PARTITION BY _s."id", _s."_penstock_delete" ORDER BY _s."v", _s."_penstock_seq") AS _penstock_place,
  COUNT(*) OVER (PARTITION BY _s."id", _s."_penstock_delete") AS _penstock_count,
  FIRST_VALUE(_s."v") OVER (PARTITION BY _s."id", _s."_penstock_delete" ORDER BY _s."v", _s."_penstock_seq") AS _penstock_oldest_1
FROM (
SELECT _s.*, SUM(CASE WHEN _s."_penstock_delete" THEN 1 ELSE 0 END) OVER (PARTITION BY _s."id" ORDER BY _s."v" DESC, _s."_penstock_seq" DESC
  ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS _penstock_later
FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM penstock_shared _o WHERE _o."id" = _s."id")
) _s
WHERE _penstock_later IS NULL OR _penstock_later = 0
) _s
WINDOW so_far AS (PARTITION BY "id", "_penstock_delete" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)
) _s
) _s
WHERE _penstock_place = _penstock_count;
SELECT COUNT(*) FROM (
SELECT * FROM penstock_winners _s
WHERE _s."_penstock_delete"
) _s;
INSERT INTO "penstock"."t_59053f4e81f9_deleted" ("id", "v")
SELECT _s."id", _s."v"
FROM penstock_winners _s
WHERE _s."_penstock_delete"
  AND NOT EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."v" > _s."v")
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_deleted" _d WHERE _d."id" = _s."id" AND _d."v" > _s."v");
SET LOCAL enable_hashjoin = off;
SET LOCAL enable_mergejoin = off;
DELETE FROM "test"."t"
USING penstock_winners _s
WHERE "test"."t"."id" = _s."id"
  AND _s."_penstock_delete"
  AND NOT COALESCE("test"."t"."v" > _s."v", FALSE);
SET LOCAL enable_hashjoin TO DEFAULT;
SET LOCAL enable_mergejoin TO DEFAULT;
SELECT COUNT(*) FROM (
SELECT _s._penstock_seq FROM (
SELECT * FROM penstock_winners _s
WHERE _s."_penstock_delete"
) _s
WHERE EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."v" > _s."v")
UNION ALL
SELECT _s._penstock_seq FROM (
SELECT * FROM penstock_winners _s
WHERE _s."_penstock_delete"
) _s
WHERE NOT EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."v" > _s."v")
  AND EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_deleted" _d WHERE _d."id" = _s."id" AND _d."v" > _s."v")
) _s;
SET LOCAL enable_hashjoin = off;
SET LOCAL enable_mergejoin = off;
UPDATE "test"."t" AS _t
SET "v" = _s."v",
  "x" = CASE WHEN get_byte(textsend(_s."_penstock_has"), 0) = 49 THEN _s."x" ELSE _t."x" END,
  "n" = CASE WHEN get_byte(textsend(_s."_penstock_has"), 1) = 49 THEN _s."n" ELSE _t."n" END
FROM penstock_winners _s
WHERE _t."id" = _s."id"
  AND NOT _s."_penstock_delete"
  AND NOT COALESCE(_t."v" > _s."_penstock_oldest_1", FALSE);
SET LOCAL enable_hashjoin TO DEFAULT;
SET LOCAL enable_mergejoin TO DEFAULT;
INSERT INTO "test"."t" ("id", "v", "x", "n")
SELECT _s."id", _s."v", _s."x", _s."n"
FROM penstock_winners _s
WHERE NOT _s."_penstock_delete"
  AND NOT EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id")
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_deleted" _d WHERE _d."id" = _s."id" AND _d."v" > _s."v");
SELECT DISTINCT _s._penstock_seq FROM (
SELECT * FROM penstock_winners _s
WHERE _s."_penstock_delete"
) _s
WHERE EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND NOT COALESCE(_t."v" > _s."v", FALSE) AND NOT COALESCE(_t."v" = _s."v", FALSE))
ORDER BY 1;
INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "v", _penstock_fields)
SELECT _s."id", _s."v", CASE WHEN _s._penstock_delete THEN CAST('11' AS varchar(2)) ELSE CAST(CASE WHEN get_byte(textsend(_s."_penstock_has"), 0) = 49 THEN '1' ELSE '0' END || CASE WHEN get_byte(textsend(_s."_penstock_has"), 1) = 49 THEN '1' ELSE '0' END AS varchar(2)) END
FROM (
SELECT * FROM penstock_staging _s
WHERE NOT _s."_penstock_delete" AND (_s."_penstock_has" LIKE '%0%')
UNION ALL
SELECT * FROM penstock_staging _s
WHERE NOT COALESCE(NOT _s."_penstock_delete" AND (_s."_penstock_has" LIKE '%0%'), FALSE)
  AND EXISTS (SELECT 1 FROM penstock_shared _o WHERE _o."id" = _s."id" AND _o._penstock_partial = 1)
) _s
WHERE NOT _s."_penstock_delete";
INSERT INTO "penstock"."t_59053f4e81f9_deleted" ("id", "v")
SELECT _s."id", _s."v"
FROM penstock_staging _s
WHERE _s."_penstock_delete"
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_deleted" _d WHERE _d."id" = _s."id" AND _d."id" = _s."id" AND _d."v" = _s."v")
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_deleted" _d WHERE _d."id" = _s."id" AND _d."v" > _s."v");
SET CONSTRAINTS ALL IMMEDIATE;
SET LOCAL lock_timeout TO DEFAULT;
SELECT to_regclass('"test"."t"')::oid, to_regclass('"test"."t_history"')::oid, to_regclass('"penstock"."t_59053f4e81f9_deleted"')::oid, to_regclass('"penstock"."t_59053f4e81f9_state"')::oid, to_regnamespace('"test"')::oid, to_regclass('"penstock"."t_59053f4e81f9_patches"')::oid;
SELECT attnum, attname, atttypid, format_type(atttypid, atttypmod), format_type(atttypid, -1),
  attcollation, attnotnull, attidentity, attgenerated, atthasdef
FROM pg_attribute WHERE attrelid = OID AND attnum > 0 AND NOT attisdropped ORDER BY attnum;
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
UPDATE "penstock"."t_59053f4e81f9_state" SET "state" = '{"format":2,"ledger":"ID","home":"HOME","table_id":"OID","columns":["id","v","x","n"],"origins":{"0c7605a21a8d":1,"42b9b02e12b5":1,"bfdddf9a73c8":1,"dcf720d15d8e":1},"memory":{"fields":{"id":["id"],"n":["n"],"v":["v"],"x":["x"]},"review":{"begun":true,"paths":{"delete_when op":"matched"}},"fed":{"version":"v","columns":["x","n"],"noted":true},"settings":[{"Name":{"Schema":"test","Table":"t"},"Key":["id"],"Version":["v"],"DeleteWhen":{"op":["D"]}}]}}';
INSERT INTO "penstock"."t_59053f4e81f9_ledger" ("number", "batch", "url", "status", "request", "size", "stamp", "digest", "read_to", "tail_unused", "records", "rejected", "mode", "loaded_at")
SELECT * FROM unnest(
  '{"2"}'::bigint[],
  '{"BATCH"}'::text[],
  '{"/in/b.json"}'::text[],
  '{"loaded"}'::text[],
  '{""}'::text[],
  '{"68"}'::bigint[],
  '{"STAMP"}'::text[],
  '{"DIGEST"}'::text[],
  '{"67"}'::bigint[],
  '{"false"}'::boolean[],
  '{"3"}'::bigint[],
  '{"0"}'::bigint[],
  '{"upsert"}'::text[],
  '{"NOW"}'::timestamptz[]);
COMMIT;
