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
SET statement_timeout TO 1500;
LOCK "test"."t";
SET statement_timeout TO 43200000;
ALTER TABLE "test"."t" ADD COLUMN "_penstock_next" decimal(27,4);
UPDATE "test"."t" SET "_penstock_next" = CAST("n" AS decimal(27,4));
ALTER TABLE "test"."t" DROP COLUMN "n";
ALTER TABLE "test"."t" RENAME COLUMN "_penstock_next" TO "n";
ALTER TABLE "test"."t" ADD COLUMN "day" date;
CREATE TABLE "penstock"."t_59053f4e81f9_patches" (
  "id" bigint,
  "v" bigint,
  "_penstock_fields" varchar(8192) ENCODE ZSTD
) DISTSTYLE KEY DISTKEY ("id") COMPOUND SORTKEY ("id");
SELECT MAX("place") FROM "test"."t";
CREATE TEMP TABLE penstock_staging ("id" bigint, "v" bigint, "x" varchar(256), "n" decimal(27,4), "place" bigint, "day" date, "_penstock_seq" bigint) DISTSTYLE KEY DISTKEY ("id");
COPY penstock_staging ("id", "v", "n", "day", "_penstock_seq")
FROM 's3://state/staged/t_59053f4e81f9/ATTEMPT/manifest.json'
IAM_ROLE 'arn:aws:iam::123456789012:role/copy'
FORMAT CSV GZIP NULL AS '~penstock~null~' TIMEFORMAT 'auto'
MANIFEST COMPUPDATE OFF STATUPDATE OFF;
SELECT pg_last_copy_count();
SELECT * FROM (
  SELECT _penstock_seq, CASE
    WHEN NOT (n > 0) THEN 0 END AS failed
  FROM penstock_staging "t"
) _s
WHERE failed IS NOT NULL;
INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "v", _penstock_fields)
SELECT _t."id", _t."v", CAST('11' || CASE WHEN NOT COALESCE(_t."v" <= '1' AND _t."day" IS NULL, FALSE) THEN '1' ELSE '0' END AS varchar(3))
FROM "test"."t" _t
WHERE EXISTS (SELECT 1 FROM penstock_staging _s WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '1' AND (TRUE) AND NOT COALESCE(_t."v" > _s."v", FALSE))
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_patches" _n WHERE _n."id" = _t."id" AND _n."v" = _t."v");
CREATE TEMP TABLE penstock_shared ("id" bigint, "_penstock_partial" integer) DISTSTYLE KEY DISTKEY ("id");
INSERT INTO penstock_shared
SELECT _s."id", MAX(CASE WHEN (TRUE) THEN 1 ELSE 0 END)
FROM penstock_staging _s GROUP BY _s."id" HAVING COUNT(*) > 1;
CREATE TEMP TABLE penstock_late ("_penstock_seq" bigint) DISTSTYLE EVEN;
INSERT INTO penstock_late
SELECT _s._penstock_seq FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '1' AND _t."v" >= (SELECT "v" FROM penstock_staging ORDER BY 1 LIMIT 1) AND _t."v" > _s."v");
UPDATE "test"."t" AS _t
SET "v" = _s."v",
  "n" = _s."n",
  "day" = _s."day"
FROM penstock_staging _s
WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '1'
  AND NOT COALESCE(_t."v" > _s."v", FALSE);
INSERT INTO "test"."t" ("id", "v", "n", "day", "place")
SELECT _s."id", _s."v", _s."n", _s."day", 1 + ROW_NUMBER() OVER (ORDER BY _s."_penstock_seq")
FROM penstock_staging _s
WHERE NOT EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '1');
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
SELECT n.nspname, c.relname, c.oid, c.relkind, a.attnum, a.attname, format_type(a.atttypid, a.atttypmod),
  a.attnotnull, pg_get_expr(d.adbin, d.adrelid), a.attisdistkey, a.attsortkeyord, i.indkey
FROM pg_namespace n
LEFT JOIN pg_class c ON c.relnamespace = n.oid AND c.relname IN ('t', 't_history', 't_59053f4e81f9_ledger', 't_59053f4e81f9_state', 't_59053f4e81f9_deleted', 't_59053f4e81f9_patches')
LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
LEFT JOIN pg_index i ON i.indrelid = c.oid AND i.indisprimary
WHERE n.nspname IN ('test', 'penstock')
ORDER BY c.oid, a.attnum;
SELECT db_collation();
SELECT table_schema, table_name, column_name, collation_name FROM svv_columns
WHERE table_schema = 'penstock' AND table_name = 't_59053f4e81f9_patches';
UPDATE "penstock"."t_59053f4e81f9_state" SET "state" = '{"format":2,"ledger":"ID","home":"HOME","table_id":"OID","columns":["id","v","x","","place","n","day"],"origins":{"0c7605a21a8d":1,"42b9b02e12b5":1,"beeaf559897e":1,"dcf720d15d8e":1,"f4fe760b9209":1},"numbers":{"place":2},"memory":{"fields":{"day":["day"],"id":["id"],"n":["n"],"v":["v"],"x":["x"]},"review":{"begun":true},"fed":{"version":"v","columns":["x","n","day"],"additions":[{"from":2,"to":3,"highest":"1"}],"noted":true},"settings":[{"Name":{"Schema":"test","Table":"t"},"Key":["id"],"Version":["v"],"RowNumber":"place","Checks":[{"Name":"positive","Condition":"n \\u003e 0"}]}]}}';
INSERT INTO "penstock"."t_59053f4e81f9_ledger" ("number", "batch", "url", "status", "request", "size", "stamp", "digest", "read_to", "tail_unused", "records", "rejected", "mode", "loaded_at")
VALUES (2, 'BATCH', '/in/b.json', 'loaded', '', 42, 'STAMP', 'DIGEST', 41, false, 1, 0, 'upsert', 'NOW');
DROP TABLE penstock_staging, penstock_shared, penstock_late;
COMMIT;
