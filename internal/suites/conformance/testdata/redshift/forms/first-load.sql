SET query_group TO 'penstock';

SELECT n.nspname, c.relname, c.oid, c.relkind, a.attnum, a.attname, format_type(a.atttypid, a.atttypmod),
  a.attnotnull, pg_get_expr(d.adbin, d.adrelid), a.attisdistkey, a.attsortkeyord, i.indkey
FROM pg_namespace n
LEFT JOIN pg_class c ON c.relnamespace = n.oid AND c.relname IN ('t', 't_history', 't_59053f4e81f9_ledger', 't_59053f4e81f9_state', 't_59053f4e81f9_deleted', 't_59053f4e81f9_patches')
LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
LEFT JOIN pg_index i ON i.indrelid = c.oid AND i.indisprimary
WHERE n.nspname IN ('test', 'penstock')
ORDER BY c.oid, a.attnum;

SELECT 1 FROM pg_namespace WHERE nspname = 'penstock';

BEGIN;

CREATE SCHEMA IF NOT EXISTS penstock;

CREATE TABLE "penstock"."t_59053f4e81f9_state" (
  "state" varchar(65535) ENCODE ZSTD
) DISTSTYLE EVEN;

CREATE TABLE "penstock"."t_59053f4e81f9_ledger" (
  "number" bigint,
  "batch" varchar(64) ENCODE ZSTD,
  "url" varchar(8192),
  "status" varchar(16) ENCODE ZSTD,
  "request" varchar(256) ENCODE ZSTD,
  "size" bigint,
  "stamp" varchar(256) ENCODE ZSTD,
  "digest" varchar(64) ENCODE ZSTD,
  "read_to" bigint,
  "tail_unused" boolean,
  "records" bigint,
  "rejected" bigint,
  "mode" varchar(16) ENCODE ZSTD,
  "loaded_at" timestamptz
) DISTSTYLE EVEN COMPOUND SORTKEY ("url");

COMMENT ON TABLE "penstock"."t_59053f4e81f9_state" IS 'Penstock''s state of a table that is yet to be loaded';

INSERT INTO "penstock"."t_59053f4e81f9_state" ("state") VALUES ('{"format":2,"ledger":"ID"}');

COMMIT;

LOCK "penstock"."t_59053f4e81f9_state";

SELECT "state", (SELECT MAX("number") FROM "penstock"."t_59053f4e81f9_ledger"),
  (SELECT MAX(batch) FROM "penstock"."t_59053f4e81f9_ledger" WHERE "number" = (SELECT MAX("number") FROM "penstock"."t_59053f4e81f9_ledger")),
  FALSE, NULL
FROM "penstock"."t_59053f4e81f9_state";

CREATE TABLE "test"."t" (
  "id" bigint,
  "part" varchar(1024) ENCODE ZSTD,
  "v" bigint,
  "w" bigint,
  "n" bigint,
  "s" varchar(256) ENCODE ZSTD,
  "later" varchar(256) ENCODE ZSTD,
  PRIMARY KEY ("id", "part")
) DISTSTYLE KEY DISTKEY ("id") COMPOUND SORTKEY ("v");

CREATE TEMP TABLE penstock_staging ("id" bigint, "part" varchar(1024), "v" bigint, "w" bigint, "n" bigint, "s" varchar(256), "later" varchar(256), "_penstock_seq" bigint) DISTSTYLE KEY DISTKEY ("id");

COPY penstock_staging ("id", "part", "v", "w", "n", "s", "later", "_penstock_seq")
FROM 's3://state/staged/t_59053f4e81f9/ATTEMPT/manifest.json'
IAM_ROLE 'arn:aws:iam::123456789012:role/copy'
FORMAT CSV GZIP NULL AS '~penstock~null~' TIMEFORMAT 'auto'
MANIFEST COMPUPDATE OFF STATUPDATE OFF;

SELECT pg_last_copy_count();

CREATE TEMP TABLE penstock_winners ("id" bigint, "part" varchar(1024), "v" bigint, "w" bigint, "n" bigint, "s" varchar(256), "later" varchar(256), "_penstock_seq" bigint) DISTSTYLE KEY DISTKEY ("id");

INSERT INTO penstock_winners ("id", "part", "v", "w", "n", "s", "later", "_penstock_seq")
SELECT "id", "part", "v", "w", "n", "s", "later", "_penstock_seq"
FROM (
SELECT _s.*, ROW_NUMBER() OVER (PARTITION BY _s."id", _s."part" ORDER BY _s."v", _s."w", _s."_penstock_seq") AS _penstock_place,
  COUNT(*) OVER (PARTITION BY _s."id", _s."part") AS _penstock_count
FROM penstock_staging _s
) _s
WHERE _penstock_place = _penstock_count;

INSERT INTO "test"."t" ("id", "part", "v", "w", "n", "s", "later")
SELECT _s."id", _s."part", _s."v", _s."w", _s."n", _s."s", _s."later"
FROM penstock_winners _s
WHERE NOT EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."part" = _s."part" AND _t."id" BETWEEN '1' AND '1');

SELECT db_collation();

SELECT table_schema, table_name, column_name, collation_name FROM svv_columns
WHERE table_schema = 'test' AND table_name = 't';

SELECT 1 FROM pg_class c WHERE c.oid = OID AND pg_get_userbyid(relowner) = current_user;

UPDATE "penstock"."t_59053f4e81f9_state" SET "state" = '{"format":2,"ledger":"ID","home":"HOME","table_id":"OID","columns":["id","part","v","w","n","s","later"],"origins":{"01ebf93c4dca":1,"0c7605a21a8d":1,"432fb0ca82d7":1,"5a8c8e3cdfff":2,"bfdddf9a73c8":1,"c27b0ad5c448":1,"dcf720d15d8e":1},"memory":{"fields":{"id":["id"],"later":["later"],"n":["n"],"part":["part"],"s":["s"],"v":["v"],"w":["w"]},"review":{"begun":true},"fed":{"version":"v","columns":["n","s","later"]},"settings":[{"Name":{"Schema":"test","Table":"t"},"Key":["id","part"],"Version":["v","w"]}]}}';

DROP TABLE penstock_staging, penstock_winners;

SELECT "state", (SELECT MAX("number") FROM "penstock"."t_59053f4e81f9_ledger"),
  (SELECT MAX(batch) FROM "penstock"."t_59053f4e81f9_ledger" WHERE "number" = (SELECT MAX("number") FROM "penstock"."t_59053f4e81f9_ledger")),
  FALSE, NULL, (SELECT 1 FROM "test"."t" LIMIT 1)
FROM "penstock"."t_59053f4e81f9_state";

SELECT "number", "batch", "url", "status", "request", "size", "stamp", "digest", "read_to", "tail_unused", "records", "rejected", "mode" FROM "penstock"."t_59053f4e81f9_ledger" WHERE stamp LIKE '%-%-%-%' AND split_part(stamp, '-', 4) IN ('INODE') OR url IN ('/in/1.json');

SELECT 1 FROM "test"."t" WHERE "later" IS NOT NULL LIMIT 1;

ALTER TABLE "test"."t" ALTER COLUMN "s" TYPE varchar(512);

ALTER TABLE "test"."t" ADD COLUMN "_penstock_next" bigint;

ALTER TABLE "test"."t" DROP COLUMN "later";

ALTER TABLE "test"."t" RENAME COLUMN "_penstock_next" TO "later";

ALTER TABLE "test"."t" ADD COLUMN "_penstock_next" decimal(27,4);

UPDATE "test"."t" SET "_penstock_next" = CAST("n" AS decimal(27,4));

CREATE TEMP TABLE penstock_staging ("id" bigint, "part" varchar(1024), "v" bigint, "w" bigint, "n" decimal(27,4), "s" varchar(512), "later" bigint, "_penstock_seq" bigint) DISTSTYLE KEY DISTKEY ("id");

CREATE TEMP TABLE penstock_winners ("id" bigint, "part" varchar(1024), "v" bigint, "w" bigint, "n" decimal(27,4), "s" varchar(512), "later" bigint, "_penstock_seq" bigint) DISTSTYLE KEY DISTKEY ("id");

UPDATE "test"."t" AS _t
SET "part" = _s."part",
  "v" = _s."v",
  "w" = _s."w",
  "n" = _s."n",
  "s" = _s."s",
  "later" = _s."later"
FROM penstock_winners _s
WHERE _t."id" = _s."id" AND _t."part" = _s."part" AND _t."id" BETWEEN '1' AND '1'
  AND NOT COALESCE((_t."v" > _s."v" OR (_t."v" = _s."v" AND _t."w" > _s."w")), FALSE);

SELECT "number", "batch", "url", "status", "request", "size", "stamp", "digest", "read_to", "tail_unused", "records", "rejected", "mode" FROM "penstock"."t_59053f4e81f9_ledger" WHERE stamp LIKE '%-%-%-%' AND split_part(stamp, '-', 4) IN ('INODE') OR url LIKE '%-%-%-%-%-%-%-%-%-%-%' AND right(rtrim(url, '"'), 36) IN ('0b9e1c1e-7a3d-4f6b-9d57-0a1b2c3d4e5f') OR url IN ('/in/s-1-2026-03-04-10-15-30-0b9e1c1e-7a3d-4f6b-9d57-0a1b2c3d4e5f');

CREATE TABLE "penstock"."t_59053f4e81f9_patches" (
  "id" bigint,
  "part" varchar(1024),
  "v" bigint,
  "w" bigint,
  "_penstock_fields" varchar(8192) ENCODE ZSTD
) DISTSTYLE KEY DISTKEY ("id") COMPOUND SORTKEY ("id", "part");

CREATE TEMP TABLE penstock_staging ("id" bigint, "part" varchar(1024), "v" bigint, "w" bigint, "_penstock_seq" bigint) DISTSTYLE KEY DISTKEY ("id");

INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "part", "v", "w", _penstock_fields)
SELECT _t."id", _t."part", _t."v", _t."w", CAST('111' AS varchar(3))
FROM "test"."t" _t
WHERE EXISTS (SELECT 1 FROM penstock_staging _s WHERE _t."id" = _s."id" AND _t."part" = _s."part" AND _t."id" BETWEEN '2' AND '2' AND (TRUE) AND NOT COALESCE((_t."v" > _s."v" OR (_t."v" = _s."v" AND _t."w" > _s."w")), FALSE))
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_patches" _n WHERE _n."id" = _t."id" AND _n."part" = _t."part" AND _n."v" = _t."v" AND _n."w" = _t."w");

CREATE TEMP TABLE penstock_shared ("id" bigint, "part" varchar(1024), "_penstock_partial" integer) DISTSTYLE KEY DISTKEY ("id");

INSERT INTO penstock_shared
SELECT _s."id", _s."part", MAX(CASE WHEN (TRUE) THEN 1 ELSE 0 END)
FROM penstock_staging _s GROUP BY _s."id", _s."part" HAVING COUNT(*) > 1;

CREATE TEMP TABLE penstock_late ("_penstock_seq" bigint) DISTSTYLE EVEN;

INSERT INTO penstock_late
SELECT _s._penstock_seq FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."part" = _s."part" AND _t."id" BETWEEN '2' AND '2' AND _t."v" >= (SELECT "v" FROM penstock_staging ORDER BY 1 LIMIT 1) AND (_t."v" > _s."v" OR (_t."v" = _s."v" AND _t."w" > _s."w")));

CREATE TEMP TABLE penstock_winners ("id" bigint, "part" varchar(1024), "v" bigint, "w" bigint, "_penstock_seq" bigint) DISTSTYLE KEY DISTKEY ("id");

INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "part", "v", "w", _penstock_fields)
SELECT _s."id", _s."part", _s."v", _s."w", CAST('000' AS varchar(3))
FROM (
SELECT * FROM penstock_staging _s
WHERE (TRUE)
UNION ALL
SELECT * FROM penstock_staging _s
WHERE NOT COALESCE((TRUE), FALSE)
  AND EXISTS (SELECT 1 FROM penstock_shared _o WHERE _o."id" = _s."id" AND _o."part" = _s."part" AND _o._penstock_partial = 1)
) _s;

DROP TABLE penstock_staging, penstock_shared, penstock_late, penstock_winners;

SELECT table_schema, table_name, column_name, collation_name FROM svv_columns
WHERE table_schema = 'test' AND table_name = 't'
  OR table_schema = 'penstock' AND table_name = 't_59053f4e81f9_patches';

DROP TABLE "penstock"."t_59053f4e81f9_patches";

DELETE FROM "test"."t";

