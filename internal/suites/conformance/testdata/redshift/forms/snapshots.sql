SELECT CAST(1 AS bigint);

SELECT COUNT(*) FROM (
SELECT _s._penstock_seq FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '5' AND (COALESCE(_t."n" = _s."n", _t."n" IS NULL AND _s."n" IS NULL)
    AND COALESCE(_t."region" = _s."region", _t."region" IS NULL AND _s."region" IS NULL)
    AND NOT COALESCE(_t."_penstock_deleted", FALSE)))
) _s;

INSERT INTO "test"."t" ("id", "n", "region", "_penstock_deleted")
SELECT _s."id", _s."n", _s."region", FALSE
FROM penstock_staging _s
WHERE NOT EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '5');

UPDATE "test"."t_history" AS _h
SET valid_to = GREATEST(_h.valid_from, CAST('NOW' AS timestamptz))
FROM (
SELECT _t.*
FROM "test"."t" _t
WHERE EXISTS (SELECT 1 FROM penstock_staging _r WHERE _t."id" = _r."id")
  AND NOT COALESCE(_t."_penstock_deleted", FALSE)
) _s
WHERE _h."id" = _s."id"
  AND _h.valid_to IS NULL
  AND NOT (COALESCE(_h."n" = _s."n", _h."n" IS NULL AND _s."n" IS NULL)
    AND COALESCE(_h."region" = _s."region", _h."region" IS NULL AND _s."region" IS NULL));

INSERT INTO "test"."t_history" ("id", "n", "region", valid_from)
SELECT _s."id", _s."n", _s."region", GREATEST(_h.valid_to, CAST('NOW' AS timestamptz))
FROM (
SELECT _t.*
FROM "test"."t" _t
WHERE EXISTS (SELECT 1 FROM penstock_staging _r WHERE _t."id" = _r."id")
  AND NOT COALESCE(_t."_penstock_deleted", FALSE)
) _s
LEFT JOIN (
SELECT _r."id", MAX(_r.valid_to) AS valid_to, COUNT(*) - COUNT(_r.valid_to) AS _penstock_count
FROM "test"."t_history" _r
WHERE EXISTS (SELECT 1 FROM penstock_staging _s WHERE _r."id" = _s."id")
GROUP BY _r."id"
) _h ON _h."id" = _s."id"
WHERE COALESCE(_h._penstock_count, 0) = 0;

SELECT "number", "batch", "url", "status", "request", "size", "stamp", "digest", "read_to", "tail_unused", "records", "rejected", "mode" FROM "penstock"."t_59053f4e81f9_ledger" WHERE url IN ('/in/region=1/a.csv', 'set:HASH');

SELECT "number", "batch", "url", "status", "request", "size", "stamp", "digest", "read_to", "tail_unused", "records", "rejected", "mode" FROM "penstock"."t_59053f4e81f9_ledger" WHERE url = 'floor:3dda4e51ffb1fdb2577222d11b0feec5' AND "number" = (SELECT MAX("number") FROM "penstock"."t_59053f4e81f9_ledger" WHERE url = 'floor:3dda4e51ffb1fdb2577222d11b0feec5');

SELECT COUNT(*) FROM "test"."t" _t
WHERE _t."region" = 2
  AND NOT COALESCE(_t."_penstock_deleted", FALSE);

SELECT _t."region", COUNT(*)
FROM "test"."t" _t, penstock_staging _s
WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '6'
  AND NOT COALESCE(_t."_penstock_deleted", FALSE)
  AND NOT COALESCE((_t."region" = 2), FALSE)
GROUP BY _t."region";

UPDATE "test"."t" AS _t
SET "n" = _s."n",
  "region" = _s."region",
  "_penstock_deleted" = FALSE
FROM penstock_staging _s
WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '6'
  AND NOT COALESCE((COALESCE(_t."n" = _s."n", _t."n" IS NULL AND _s."n" IS NULL)
    AND COALESCE(_t."region" = _s."region", _t."region" IS NULL AND _s."region" IS NULL)
    AND NOT COALESCE(_t."_penstock_deleted", FALSE)), FALSE);

CREATE TEMP TABLE penstock_gone ("id" integer) DISTSTYLE KEY DISTKEY ("id");

INSERT INTO penstock_gone
SELECT _t."id"
FROM "test"."t" _t
WHERE _t."region" = 1
  AND NOT COALESCE(_t."_penstock_deleted", FALSE)
  AND NOT EXISTS (SELECT 1 FROM penstock_staging _s WHERE _t."id" = _s."id");

CREATE TEMP TABLE penstock_spared ("id" integer) DISTSTYLE KEY DISTKEY ("id");

INSERT INTO penstock_spared VALUES (3);

DELETE FROM penstock_gone USING penstock_spared _s WHERE penstock_gone."id" = _s."id";

SELECT COUNT(*) FROM penstock_gone;

UPDATE "test"."t" AS _t
SET "_penstock_deleted" = TRUE
FROM penstock_gone _s
WHERE _t."region" = 1
  AND NOT COALESCE(_t."_penstock_deleted", FALSE)
  AND _t."id" = _s."id";

UPDATE "test"."t_history" AS _h
SET valid_to = GREATEST(_h.valid_from, CAST('NOW' AS timestamptz))
FROM penstock_gone _s
WHERE _h."id" = _s."id"
  AND _h.valid_to IS NULL;

DROP TABLE penstock_gone, penstock_spared;

CREATE TABLE "test"."unkeyed" (
  "n" bigint
) DISTSTYLE AUTO;

CREATE TEMP TABLE penstock_staging ("n" bigint, "_penstock_seq" bigint) DISTSTYLE EVEN;

SELECT COUNT(*) FROM "test"."unkeyed" _t;

SELECT COUNT(*) FROM (
SELECT _s._penstock_seq FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM "test"."nested" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '2')
) _s;

DELETE FROM "test"."nested_items"
WHERE NOT EXISTS (SELECT 1 FROM "test"."nested" _s WHERE "test"."nested_items"."_parent_id" = _s."id");

DELETE FROM penstock_staging_3
WHERE NOT EXISTS (SELECT 1 FROM (
SELECT COALESCE(_c."_parent_id", _e."_parent_id") AS "id"
FROM (
SELECT _c.*
FROM "test"."nested_items" _c
WHERE EXISTS (SELECT 1 FROM penstock_staging_3 _s WHERE _c."_parent_id" = _s."id")
) _c
FULL JOIN penstock_staging_5 _e ON _c."_parent_id" = _e."_parent_id" AND _c."_index" = _e."_index"
WHERE NOT (COALESCE(_c."_parent_id" = _e."_parent_id", _c."_parent_id" IS NULL AND _e."_parent_id" IS NULL)
    AND COALESCE(_c."_index" = _e."_index", _c."_index" IS NULL AND _e."_index" IS NULL)
    AND COALESCE(_c."value" = _e."value", _c."value" IS NULL AND _e."value" IS NULL))
) _d WHERE _d."id" = penstock_staging_3."id");

INSERT INTO penstock_gone
SELECT _t."id"
FROM "test"."nested" _t
WHERE NOT EXISTS (SELECT 1 FROM penstock_staging _s WHERE _t."id" = _s."id");

DELETE FROM "test"."nested"
USING penstock_gone _s
WHERE "test"."nested"."id" = _s."id";

UPDATE "test"."nested" AS _t
SET "batch" = 2,
  "loaded_at" = CAST('NOW' AS timestamptz)
FROM penstock_staging_3 _s
WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3';

DROP TABLE penstock_gone;

