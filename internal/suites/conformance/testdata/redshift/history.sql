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
CREATE TABLE "penstock"."t_59053f4e81f9_deleted" (
  "id" bigint,
  "v" bigint
) DISTSTYLE KEY DISTKEY ("id") COMPOUND SORTKEY ("id");
CREATE TABLE "penstock"."t_59053f4e81f9_patches" (
  "id" bigint,
  "v" bigint,
  "_penstock_fields" varchar(8192) ENCODE ZSTD
) DISTSTYLE KEY DISTKEY ("id") COMPOUND SORTKEY ("id");
CREATE TEMP TABLE penstock_staging ("id" bigint, "v" bigint, "x" varchar(256), "n" bigint, "_penstock_seq" bigint, "_penstock_delete" boolean, "_penstock_has" varchar(2)) DISTSTYLE KEY DISTKEY ("id");
COPY penstock_staging ("id", "v", "x", "n", "_penstock_seq", "_penstock_delete", "_penstock_has")
FROM 's3://state/staged/t_59053f4e81f9/ATTEMPT/manifest.json'
IAM_ROLE 'arn:aws:iam::123456789012:role/copy'
FORMAT CSV GZIP NULL AS '~penstock~null~' TIMEFORMAT 'auto'
MANIFEST COMPUPDATE OFF STATUPDATE OFF;
SELECT pg_last_copy_count();
INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "v", _penstock_fields)
SELECT _t."id", _t."v", CAST('11' AS varchar(2))
FROM "test"."t_history" _t
WHERE EXISTS (SELECT 1 FROM penstock_staging _s WHERE _t."id" = _s."id" AND _t."v" = _s."v" AND NOT _s."_penstock_delete" AND (_s."_penstock_has" LIKE '%0%'))
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_patches" _n WHERE _n."id" = _t."id" AND _n."v" = _t."v");
INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "v", _penstock_fields)
SELECT _t."id", _t."v", CAST('11' AS varchar(2))
FROM "test"."t" _t
WHERE EXISTS (SELECT 1 FROM penstock_staging _s WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '2' AND NOT _s."_penstock_delete" AND (_s."_penstock_has" LIKE '%0%') AND NOT COALESCE(_t."v" > _s."v", FALSE))
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_patches" _n WHERE _n."id" = _t."id" AND _n."v" = _t."v");
CREATE TEMP TABLE penstock_shared ("id" bigint, "_penstock_partial" integer) DISTSTYLE KEY DISTKEY ("id");
INSERT INTO penstock_shared
SELECT _s."id", MAX(CASE WHEN NOT _s."_penstock_delete" AND (_s."_penstock_has" LIKE '%0%') THEN 1 ELSE 0 END)
FROM penstock_staging _s GROUP BY _s."id" HAVING COUNT(*) > 1;
CREATE TEMP TABLE penstock_late ("_penstock_seq" bigint) DISTSTYLE EVEN;
INSERT INTO penstock_late
SELECT _s._penstock_seq FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '2' AND _t."v" >= (SELECT "v" FROM penstock_staging ORDER BY 1 LIMIT 1) AND _t."v" > _s."v")
UNION ALL
SELECT _s._penstock_seq FROM penstock_staging _s
WHERE NOT EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '2' AND _t."v" > _s."v")
  AND EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_deleted" _d WHERE _d."id" = _s."id" AND _d."id" BETWEEN '1' AND '2' AND _d."v" > _s."v");
CREATE TEMP TABLE penstock_winners ("id" bigint, "v" bigint, "x" varchar(256), "n" bigint, "_penstock_seq" bigint, "_penstock_delete" boolean, "_penstock_has" varchar(2)) DISTSTYLE KEY DISTKEY ("id");
INSERT INTO penstock_winners ("id", "v", "x", "n", "_penstock_seq", "_penstock_delete", "_penstock_has")
SELECT _s."id", _s."v", _s."x", _s."n", _s."_penstock_seq", _s."_penstock_delete", _s."_penstock_has"
FROM penstock_staging _s
WHERE NOT EXISTS (SELECT 1 FROM penstock_shared _o WHERE _o."id" = _s."id")
UNION ALL
SELECT "id", "v", "x", "n", "_penstock_seq", "_penstock_delete", "_penstock_has"
FROM (
SELECT _penstock_place,
  _penstock_count,
  "id",
  "v",
  CASE WHEN MAX(CASE WHEN "x" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id", "_penstock_delete" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", "_penstock_delete" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("x" IGNORE NULLS) OVER (PARTITION BY "id", "_penstock_delete" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "x",
  CASE WHEN MAX(CASE WHEN "n" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id", "_penstock_delete" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", "_penstock_delete" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("n" IGNORE NULLS) OVER (PARTITION BY "id", "_penstock_delete" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "n",
  "_penstock_seq",
  "_penstock_delete",
  CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", "_penstock_delete" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", "_penstock_delete" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END AS "_penstock_has"
FROM (
SELECT _s.*, ROW_NUMBER() OVER (PARTITION BY _s."id", _s."_penstock_delete" ORDER BY _s."v", _s."_penstock_seq") AS _penstock_place,
  COUNT(*) OVER (PARTITION BY _s."id", _s."_penstock_delete") AS _penstock_count
FROM (
SELECT _s.*, SUM(CASE WHEN _s."_penstock_delete" THEN 1 ELSE 0 END) OVER (PARTITION BY _s."id" ORDER BY _s."v" DESC, _s."_penstock_seq" DESC
  ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS _penstock_later
FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM penstock_shared _o WHERE _o."id" = _s."id")
) _s
WHERE _penstock_later IS NULL OR _penstock_later = 0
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
  AND NOT EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '2' AND _t."v" > _s."v")
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_deleted" _d WHERE _d."id" = _s."id" AND _d."id" BETWEEN '1' AND '2' AND _d."v" > _s."v");
DELETE FROM "test"."t"
USING penstock_winners _s
WHERE "test"."t"."id" = _s."id" AND "test"."t"."id" BETWEEN '1' AND '2'
  AND _s."_penstock_delete"
  AND NOT COALESCE("test"."t"."v" > _s."v", FALSE);
UPDATE "test"."t" AS _t
SET "v" = _s."v",
  "x" = CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN _s."x" ELSE _t."x" END,
  "n" = CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN _s."n" ELSE _t."n" END
FROM penstock_winners _s
WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '2'
  AND NOT _s."_penstock_delete"
  AND NOT COALESCE(_t."v" > _s."v", FALSE);
INSERT INTO "test"."t" ("id", "v", "x", "n")
SELECT _s."id", _s."v", _s."x", _s."n"
FROM penstock_winners _s
WHERE NOT _s."_penstock_delete"
  AND NOT EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '2')
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_deleted" _d WHERE _d."id" = _s."id" AND _d."id" BETWEEN '1' AND '2' AND _d."v" > _s."v");
INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "v", _penstock_fields)
SELECT _s."id", _s."v", CASE WHEN _s._penstock_delete THEN CAST('11' AS varchar(2)) ELSE CAST(CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN '1' ELSE '0' END || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN '1' ELSE '0' END AS varchar(2)) END
FROM (
SELECT * FROM penstock_staging _s
WHERE NOT _s."_penstock_delete" AND (_s."_penstock_has" LIKE '%0%')
UNION ALL
SELECT * FROM penstock_staging _s
WHERE NOT COALESCE(NOT _s."_penstock_delete" AND (_s."_penstock_has" LIKE '%0%'), FALSE)
  AND EXISTS (SELECT 1 FROM penstock_shared _o WHERE _o."id" = _s."id" AND _o._penstock_partial = 1)
) _s
WHERE NOT _s."_penstock_delete";
CREATE TEMP TABLE penstock_spliced ("id" bigint, "v" bigint, "x" varchar(256), "n" bigint, "valid_from" bigint, "valid_to" bigint) DISTSTYLE KEY DISTKEY ("id");
INSERT INTO "penstock"."t_59053f4e81f9_deleted" ("id", "v")
SELECT _s."id", _s."v"
FROM penstock_staging _s
WHERE _s."_penstock_delete"
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_deleted" _d WHERE _d."id" = _s."id" AND _d."id" BETWEEN '1' AND '2' AND _d."v" = _s."v");
INSERT INTO penstock_spliced ("id", "v", "x", "n", "valid_from", "valid_to")
SELECT _s."id" AS "id", _s."v" AS "v", _s."x" AS "x", _s."n" AS "n", _s.valid_from, _s.valid_to
FROM (
SELECT _s.*, LEAD(_s.valid_from) OVER (PARTITION BY _s."id" ORDER BY _s."v" NULLS FIRST, _s."_penstock_seq") AS valid_to
FROM (
SELECT valid_from,
  _penstock_seq,
  _penstock_delete,
  _penstock_replaced,
  _penstock_life,
  CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 3, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END AS _penstock_has,
  "id",
  "v",
  CASE WHEN MAX(CASE WHEN "x" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("x" IGNORE NULLS) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "x",
  CASE WHEN MAX(CASE WHEN "n" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("n" IGNORE NULLS) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "n"
FROM (
SELECT _s.*, COALESCE(LEAD(_s."v") OVER (PARTITION BY _s."id" ORDER BY _penstock_place) = _s."v", FALSE) AS _penstock_replaced
FROM (
SELECT _s.*, ROW_NUMBER() OVER (PARTITION BY _s."id" ORDER BY _s."v" NULLS FIRST, _s."_penstock_seq") AS _penstock_place,
  SUM(CASE WHEN _s._penstock_delete THEN 1 ELSE 0 END) OVER (PARTITION BY _s."id" ORDER BY _s."v" NULLS FIRST, _s."_penstock_seq" ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _penstock_life
FROM (
SELECT _h."id", _h."v", _h."x", _h."n",
  _h.valid_from AS valid_from, -1 AS _penstock_seq, FALSE AS _penstock_delete, CAST('111' AS varchar(3)) AS _penstock_has
FROM "test"."t_history" _h, (SELECT _s."id", MIN(_s."v") AS _penstock_since FROM penstock_staging _s GROUP BY _s."id") _s
WHERE _h."id" = _s."id" AND _h."id" BETWEEN '1' AND '2'
  AND (_h."valid_to" IS NULL OR _h."valid_to" >= _s._penstock_since)
UNION ALL
SELECT _s."id", _s."v", _s."x", _s."n",
  _s."v" AS valid_from, _s."_penstock_seq" AS _penstock_seq, _s."_penstock_delete" AS _penstock_delete, CAST(_s."_penstock_has" || '0' AS varchar(3)) AS _penstock_has
FROM penstock_staging _s
UNION ALL
SELECT _d."id", _d."v", CAST(NULL AS varchar(256)) AS "x", CAST(NULL AS bigint) AS "n",
  _d."v" AS valid_from, -2 AS _penstock_seq, TRUE AS _penstock_delete, CAST('000' AS varchar(3)) AS _penstock_has
FROM "penstock"."t_59053f4e81f9_deleted" _d, (SELECT _s."id", MIN(_s."v") AS _penstock_since FROM penstock_staging _s GROUP BY _s."id") _s
WHERE _d."id" = _s."id" AND _d."id" BETWEEN '1' AND '2'
  AND _d."v" >= _s._penstock_since
) _s
) _s
) _s
) _s
WHERE NOT _s._penstock_replaced
) _s
WHERE NOT _s._penstock_delete;
DELETE FROM "test"."t_history"
USING (SELECT _s."id", MIN(_s."v") AS _penstock_since FROM penstock_staging _s GROUP BY _s."id") _s
WHERE "test"."t_history"."id" = _s."id" AND "test"."t_history"."id" BETWEEN '1' AND '2'
  AND ("test"."t_history"."valid_to" IS NULL OR "test"."t_history"."valid_to" >= _s._penstock_since);
INSERT INTO "test"."t_history" ("id", "v", "x", "n", "valid_from", "valid_to")
SELECT "id", "v", "x", "n", "valid_from", "valid_to"
FROM penstock_spliced;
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
UPDATE "penstock"."t_59053f4e81f9_state" SET "state" = '{"format":2,"ledger":"ID","home":"HOME","table_id":"OID","history_id":"OID","columns":["id","v","x","n"],"origins":{"0c7605a21a8d":1,"42b9b02e12b5":1,"bfdddf9a73c8":1,"dcf720d15d8e":1},"memory":{"fields":{"id":["id"],"n":["n"],"v":["v"],"x":["x"]},"review":{"begun":true,"paths":{"delete_when op":"matched"}},"fed":{"version":"v","columns":["x","n"],"noted":true},"settings":[{"Name":{"Schema":"test","Table":"t"},"Key":["id"],"Version":["v"],"DeleteWhen":{"op":["D"]},"History":true}]}}';
INSERT INTO "penstock"."t_59053f4e81f9_ledger" ("number", "batch", "url", "status", "request", "size", "stamp", "digest", "read_to", "tail_unused", "records", "rejected", "mode", "loaded_at")
VALUES (2, 'BATCH', '/in/b.json', 'loaded', '', 68, 'STAMP', 'DIGEST', 67, false, 3, 0, 'upsert', 'NOW');
DROP TABLE penstock_staging, penstock_shared, penstock_late, penstock_winners, penstock_spliced;
COMMIT;
