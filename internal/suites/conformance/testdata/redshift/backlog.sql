BEGIN;
LOCK "penstock"."t_59053f4e81f9_state";
SELECT n.nspname, c.relname, c.oid, c.relkind, a.attnum, a.attname, format_type(a.atttypid, a.atttypmod),
  a.attnotnull, pg_get_expr(d.adbin, d.adrelid), a.attisdistkey, a.attsortkeyord, i.indkey
FROM pg_namespace n
LEFT JOIN pg_class c ON c.relnamespace = n.oid AND c.relname IN ('t', 't_history', 't_59053f4e81f9_ledger', 't_59053f4e81f9_state', 't_59053f4e81f9_deleted', 't_59053f4e81f9_patches')
LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
LEFT JOIN pg_index i ON i.indrelid = c.oid AND i.indisprimary
WHERE n.nspname IN ('test', 'penstock')
ORDER BY c.oid, a.attnum;
SELECT "state", (SELECT MAX("number") FROM "penstock"."t_59053f4e81f9_ledger"),
  (SELECT MAX(batch) FROM "penstock"."t_59053f4e81f9_ledger" WHERE "number" = (SELECT MAX("number") FROM "penstock"."t_59053f4e81f9_ledger")),
  FALSE, NULL
FROM "penstock"."t_59053f4e81f9_state";
CREATE TEMP TABLE penstock_staging ("id" bigint, "v" bigint, "x" varchar(256), "_penstock_seq" bigint) DISTSTYLE KEY DISTKEY ("id");
COPY penstock_staging ("id", "v", "x", "_penstock_seq")
FROM 's3://state/staged/t_59053f4e81f9/ATTEMPT/manifest.json'
IAM_ROLE 'arn:aws:iam::123456789012:role/copy'
FORMAT CSV GZIP NULL AS '~penstock~null~' TIMEFORMAT 'auto'
MANIFEST COMPUPDATE OFF STATUPDATE OFF;
SELECT pg_last_copy_count();
CREATE TEMP TABLE penstock_winners ("id" bigint, "v" bigint, "x" varchar(256), "_penstock_seq" bigint) DISTSTYLE KEY DISTKEY ("id");
INSERT INTO penstock_winners ("id", "v", "x", "_penstock_seq")
SELECT "id", "v", "x", "_penstock_seq"
FROM (
SELECT _s.*, ROW_NUMBER() OVER (PARTITION BY _s."id" ORDER BY _s."v", _s."_penstock_seq") AS _penstock_place,
  COUNT(*) OVER (PARTITION BY _s."id") AS _penstock_count
FROM penstock_staging _s
) _s
WHERE _penstock_place = _penstock_count;
UPDATE "test"."t" AS _t
SET "v" = _s."v",
  "x" = _s."x"
FROM penstock_winners _s
WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '1'
  AND NOT COALESCE(_t."v" > _s."v", FALSE);
INSERT INTO "test"."t" ("id", "v", "x")
SELECT _s."id", _s."v", _s."x"
FROM penstock_winners _s
WHERE NOT EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '1');
INSERT INTO "penstock"."t_59053f4e81f9_ledger" ("number", "batch", "url", "status", "request", "size", "stamp", "digest", "read_to", "tail_unused", "records", "rejected", "mode", "loaded_at")
VALUES (2, 'BATCH', '/in/b.json', 'loaded', '', 23, 'STAMP', 'DIGEST', 22, false, 1, 0, 'upsert', 'NOW'),
  (2, 'BATCH', '/in/c.json', 'loaded', '', 23, 'STAMP', 'DIGEST', 22, false, 1, 0, 'upsert', 'NOW');
DROP TABLE penstock_staging, penstock_winners;
COMMIT;
