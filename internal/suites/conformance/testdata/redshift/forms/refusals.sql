SELECT "v" FROM "test"."t" WHERE "v" IS NOT NULL
ORDER BY 1 DESC LIMIT 1;

CREATE TABLE "test"."t_history" (
  "id" bigint,
  "v" bigint,
  "a" bigint,
  "at" time with time zone,
  "valid_from" bigint,
  "valid_to" bigint
) DISTSTYLE AUTO COMPOUND SORTKEY ("id");

INSERT INTO "test"."t_history" ("id", "v", "a", "at", valid_from)
SELECT _t."id", _t."v", _t."a", _t."at", _t."v"
FROM "test"."t" _t;

ROLLBACK;

SELECT c.oid, i.indexrelid FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace LEFT JOIN pg_index i ON i.indrelid = c.oid
WHERE nspname = 'penstock' AND relname = 't_59053f4e81f9_ledger' ORDER BY 2;

COPY penstock_staging ("id", "v", "a", "at", "_penstock_seq", "_penstock_has")
FROM 's3://state/staged/t_59053f4e81f9/ATTEMPT/manifest.json'
IAM_ROLE 'arn:aws:iam::123456789012:role/copy'
FORMAT CSV GZIP NULL AS '~penstock~null~' TIMEFORMAT 'auto' MAXERROR 100000
MANIFEST COMPUPDATE OFF STATUPDATE OFF;

SELECT DISTINCT _s._penstock_seq FROM penstock_staging _s
ORDER BY 1;

SELECT TRIM(file_name), line_number, TRIM(column_name), error_code, TRIM(error_message)
FROM sys_load_error_detail
WHERE file_name IN ('s3://state/staged/t_59053f4e81f9/ATTEMPT/part-0000.csv.gz')
ORDER BY 1, 2;

SELECT * FROM (
  SELECT _penstock_seq, CASE
    WHEN NOT (6 / a > 1) THEN 0 END AS failed
  FROM penstock_staging "t"
) _s
WHERE failed IS NOT NULL;

SELECT * FROM (
  SELECT _penstock_seq, CASE
    WHEN NOT (6 / a > 1) THEN 0 END AS failed
  FROM (SELECT * FROM penstock_staging WHERE _penstock_seq BETWEEN 2 AND 5) "t"
) _s
WHERE failed IS NOT NULL;

DELETE FROM penstock_staging WHERE _penstock_seq IN (4);

INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "v", _penstock_fields)
SELECT _t."id", _t."v", CAST('11' AS varchar(2))
FROM "test"."t_history" _t
WHERE EXISTS (SELECT 1 FROM penstock_staging _s WHERE _t."id" = _s."id" AND _t."v" = _s."v" AND (_s."_penstock_has" LIKE '%0%'))
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_patches" _n WHERE _n."id" = _t."id" AND _n."v" = _t."v");

INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "v", _penstock_fields)
SELECT _t."id", _t."v", CAST('11' AS varchar(2))
FROM "test"."t" _t
WHERE EXISTS (SELECT 1 FROM penstock_staging _s WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '5' AND (_s."_penstock_has" LIKE '%0%') AND NOT COALESCE(_t."v" > _s."v", FALSE))
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_patches" _n WHERE _n."id" = _t."id" AND _n."v" = _t."v");

CREATE TEMP TABLE penstock_shared ("id" bigint, "_penstock_partial" integer) DISTSTYLE EVEN;

INSERT INTO penstock_shared
SELECT _s."id", MAX(CASE WHEN (_s."_penstock_has" LIKE '%0%') THEN 1 ELSE 0 END)
FROM penstock_staging _s GROUP BY _s."id" HAVING COUNT(*) > 1;

SELECT DISTINCT _s._penstock_seq FROM penstock_staging _s, (SELECT _s.* FROM penstock_staging _s
WHERE NOT EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '5')) _w
WHERE _w."id" = _s."id"
  AND _w."a" IS NULL
  AND _s."a" IS NULL
ORDER BY 1;

INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "v", _penstock_fields)
SELECT _s."id", _s."v", CAST(CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN '1' ELSE '0' END || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN '1' ELSE '0' END AS varchar(2))
FROM (
SELECT * FROM penstock_staging _s
WHERE (_s."_penstock_has" LIKE '%0%')
UNION ALL
SELECT * FROM penstock_staging _s
WHERE NOT COALESCE((_s."_penstock_has" LIKE '%0%'), FALSE)
  AND EXISTS (SELECT 1 FROM penstock_shared _o WHERE _o."id" = _s."id" AND _o._penstock_partial = 1)
) _s;

CREATE TEMP TABLE penstock_spliced ("id" bigint, "v" bigint, "a" bigint, "at" time with time zone, "valid_from" bigint, "valid_to" bigint) DISTSTYLE EVEN;

SELECT DISTINCT _s._penstock_seq FROM penstock_staging _s, "test"."t_history" _h
WHERE _h."id" = _s."id" AND _h."id" BETWEEN '1' AND '5'
  AND _h."id" = _s."id" AND _h."v" = _s."v"
  AND _h."a" IS NULL
ORDER BY 1;

SELECT DISTINCT _s._penstock_seq FROM penstock_staging _s, (SELECT _s.* FROM penstock_staging _s
WHERE NOT EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '5' AND '5')) _w
WHERE _w."id" = _s."id"
ORDER BY 1;

CREATE TABLE "penstock"."t_59053f4e81f9_deleted" (
  "id" bigint,
  "v" bigint
) DISTSTYLE EVEN COMPOUND SORTKEY ("id");

SELECT * FROM (
  SELECT _penstock_seq, CASE
    WHEN NOT (6 / a > 1) THEN 0 END AS failed
  FROM penstock_staging "t"
WHERE NOT "_penstock_delete"
) _s
WHERE failed IS NOT NULL;

SELECT DISTINCT _s._penstock_seq FROM penstock_staging _s, (SELECT _s.* FROM penstock_staging _s
WHERE NOT _s."_penstock_delete"
  AND NOT EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '5' AND '5')
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_deleted" _d WHERE _d."id" = _s."id" AND _d."id" BETWEEN '5' AND '5' AND _d."v" > _s."v")) _w
WHERE _w."id" = _s."id"
  AND NOT _s."_penstock_delete"
ORDER BY 1;

SELECT DISTINCT _s._penstock_seq FROM penstock_staging _s, penstock_fills _f
WHERE _f._penstock_seq = _s._penstock_seq
  AND _s._penstock_delete
  AND SUBSTRING(_f."_penstock_has", 1, 1) = '1'
ORDER BY 1;

DELETE FROM penstock_staging WHERE _penstock_seq IN (
SELECT _s._penstock_seq FROM penstock_staging _s, "test"."t" _t
WHERE _s._penstock_seq / 1099511627776 IN (0, 1)
  AND _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '5'
  AND _t."v" = _s."v"
UNION ALL
SELECT _s._penstock_seq FROM penstock_staging _s, "penstock"."t_59053f4e81f9_deleted" _t
WHERE _s._penstock_seq / 1099511627776 IN (0, 1)
  AND _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '5'
  AND _t."v" = _s."v"
UNION ALL
SELECT _s._penstock_seq FROM penstock_staging _s, "penstock"."t_59053f4e81f9_patches" _t
WHERE _s._penstock_seq / 1099511627776 IN (0, 1)
  AND _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '5'
  AND _t."v" = _s."v"
UNION ALL
SELECT _s._penstock_seq FROM penstock_staging _s, "test"."t_history" _t
WHERE _s._penstock_seq / 1099511627776 IN (0, 1)
  AND _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '5'
  AND _t."v" = _s."v"
);

INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "v", _penstock_fields)
SELECT _t."id", _t."v", CAST('11' AS varchar(2))
FROM "test"."t_history" _t
WHERE EXISTS (SELECT 1 FROM penstock_staging _s WHERE _t."id" = _s."id" AND _t."v" = _s."v" AND NOT _s."_penstock_delete" AND (_s."_penstock_has" LIKE '%0%'))
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_patches" _n WHERE _n."id" = _t."id" AND _n."v" = _t."v");

INSERT INTO penstock_shared
SELECT _s."id", MAX(CASE WHEN NOT _s."_penstock_delete" AND (_s."_penstock_has" LIKE '%0%') THEN 1 ELSE 0 END)
FROM penstock_staging _s GROUP BY _s."id" HAVING COUNT(*) > 1;

SELECT DISTINCT _s._penstock_seq FROM penstock_staging _s, (SELECT _s.* FROM penstock_staging _s
WHERE NOT _s."_penstock_delete"
  AND NOT EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '5')
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_deleted" _d WHERE _d."id" = _s."id" AND _d."id" BETWEEN '1' AND '5' AND _d."v" > _s."v")) _w
WHERE _w."id" = _s."id"
  AND NOT _s."_penstock_delete"
  AND _w."a" IS NULL
  AND _s."a" IS NULL
ORDER BY 1;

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

ALTER TABLE "test"."ids" ADD COLUMN "_penstock_order" varchar(2048);

SELECT DISTINCT _s._penstock_seq FROM penstock_staging _s
WHERE NOT EXISTS (SELECT 1 FROM "test"."ids" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '7' AND '7')
ORDER BY 1;

COPY "test"."ids" ("id", "n", "_penstock_order")
FROM 's3://state/staged/ids_a715f333fc2a/ATTEMPT/manifest.json'
IAM_ROLE 'arn:aws:iam::123456789012:role/copy'
FORMAT CSV GZIP NULL AS '~penstock~null~' TIMEFORMAT 'auto' EXPLICIT_IDS
MANIFEST COMPUPDATE OFF STATUPDATE OFF;

