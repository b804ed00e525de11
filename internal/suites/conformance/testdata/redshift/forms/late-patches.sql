CREATE TEMP TABLE penstock_spliced ("id" bigint, "v" bigint, "x" varchar(256), "y" boolean, "o_n" bigint, "p" super, "valid_from" bigint, "valid_to" bigint) DISTSTYLE KEY DISTKEY ("id");

INSERT INTO penstock_spliced ("id", "v", "x", "y", "o_n", "p", "valid_from", "valid_to")
SELECT _s."id" AS "id", _s."v" AS "v", _s."x" AS "x", _s."y" AS "y", _s."o_n" AS "o_n", _s."p" AS "p", _s.valid_from, _s.valid_to
FROM (
SELECT _s.*, LEAD(_s.valid_from) OVER (PARTITION BY _s."id" ORDER BY _s."v" NULLS FIRST, _s."_penstock_seq") AS valid_to
FROM (
SELECT _s.*, COALESCE(LEAD(_s."v") OVER (PARTITION BY _s."id" ORDER BY _penstock_place) = _s."v", FALSE) AS _penstock_replaced
FROM (
SELECT _s.*, ROW_NUMBER() OVER (PARTITION BY _s."id" ORDER BY _s."v" NULLS FIRST, _s."_penstock_seq") AS _penstock_place
FROM (
SELECT _h."id", _h."v", _h."x", _h."y", _h."o_n", _h."p",
  _h.valid_from AS valid_from, -1 AS _penstock_seq, FALSE AS _penstock_delete, CAST('1' AS varchar(1)) AS _penstock_has
FROM "test"."t_history" _h, (SELECT _s."id", MIN(_s."v") AS _penstock_since FROM penstock_staging _s GROUP BY _s."id") _s
WHERE _h."id" = _s."id" AND _h."id" BETWEEN '1' AND '2'
  AND (_h."valid_to" IS NULL OR _h."valid_to" >= _s._penstock_since)
UNION ALL
SELECT _s."id", _s."v", _s."x", _s."y", _s."o_n", _s."p",
  _s."v" AS valid_from, _s."_penstock_seq" AS _penstock_seq, FALSE AS _penstock_delete, CAST('0' AS varchar(1)) AS _penstock_has
FROM penstock_staging _s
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

INSERT INTO "test"."t_history" ("id", "v", "x", "y", "o_n", "p", "valid_from", "valid_to")
SELECT "id", "v", "x", "y", "o_n", "p", "valid_from", "valid_to"
FROM penstock_spliced;

DROP TABLE penstock_staging, penstock_spliced;

CREATE TABLE "penstock"."t_59053f4e81f9_deleted" (
  "id" bigint,
  "v" bigint
) DISTSTYLE KEY DISTKEY ("id") COMPOUND SORTKEY ("id");

INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "v", _penstock_fields)
SELECT _t."id", _t."v", CAST('1111' || '0' AS varchar(5))
FROM "test"."t_history" _t
WHERE EXISTS (SELECT 1 FROM penstock_staging _s WHERE _t."id" = _s."id" AND _t."v" = _s."v" AND NOT _s."_penstock_delete" AND (TRUE))
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_patches" _n WHERE _n."id" = _t."id" AND _n."v" = _t."v");

INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "v", _penstock_fields)
SELECT _t."id", _t."v", CAST('1111' || '0' AS varchar(5))
FROM "test"."t" _t
WHERE EXISTS (SELECT 1 FROM penstock_staging _s WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3' AND NOT _s."_penstock_delete" AND (TRUE) AND NOT COALESCE(_t."v" > _s."v", FALSE))
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_patches" _n WHERE _n."id" = _t."id" AND _n."v" = _t."v");

CREATE TEMP TABLE penstock_shared ("id" bigint, "_penstock_partial" integer) DISTSTYLE KEY DISTKEY ("id");

INSERT INTO penstock_shared
SELECT _s."id", MAX(CASE WHEN NOT _s."_penstock_delete" AND (TRUE) THEN 1 ELSE 0 END)
FROM penstock_staging _s GROUP BY _s."id" HAVING COUNT(*) > 1;

INSERT INTO penstock_late
SELECT _s._penstock_seq FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3' AND _t."v" >= (SELECT "v" FROM penstock_staging ORDER BY 1 LIMIT 1) AND _t."v" > _s."v")
UNION ALL
SELECT _s._penstock_seq FROM penstock_staging _s
WHERE NOT EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3' AND _t."v" > _s."v")
  AND EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_deleted" _d WHERE _d."id" = _s."id" AND _d."id" BETWEEN '1' AND '3' AND _d."v" > _s."v");

INSERT INTO penstock_winners ("id", "v", "x", "o_n", "_penstock_seq", "_penstock_delete", "_penstock_has")
SELECT _s."id", _s."v", _s."x", _s."o_n", _s."_penstock_seq", _s."_penstock_delete", _s."_penstock_has"
FROM penstock_staging _s
WHERE NOT EXISTS (SELECT 1 FROM penstock_shared _o WHERE _o."id" = _s."id")
UNION ALL
SELECT "id", "v", "x", "o_n", "_penstock_seq", "_penstock_delete", "_penstock_has"
FROM (
SELECT _penstock_place,
  _penstock_count,
  "id",
  "v",
  CASE WHEN MAX(CASE WHEN "x" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id", "_penstock_delete" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", "_penstock_delete" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("x" IGNORE NULLS) OVER (PARTITION BY "id", "_penstock_delete" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "x",
  CASE WHEN MAX(CASE WHEN "o_n" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id", "_penstock_delete" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", "_penstock_delete" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("o_n" IGNORE NULLS) OVER (PARTITION BY "id", "_penstock_delete" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "o_n",
  "_penstock_seq",
  "_penstock_delete",
  CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", "_penstock_delete" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", "_penstock_delete" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 3, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", "_penstock_delete" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END AS "_penstock_has"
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
  AND NOT EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3' AND _t."v" > _s."v")
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_deleted" _d WHERE _d."id" = _s."id" AND _d."id" BETWEEN '1' AND '3' AND _d."v" > _s."v");

DELETE FROM "test"."t"
USING penstock_winners _s
WHERE "test"."t"."id" = _s."id" AND "test"."t"."id" BETWEEN '1' AND '3'
  AND _s."_penstock_delete"
  AND NOT COALESCE("test"."t"."v" > _s."v", FALSE);

UPDATE "test"."t" AS _t
SET "v" = _s."v",
  "x" = CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN _s."x" ELSE _t."x" END,
  "o_n" = CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN _s."o_n" ELSE _t."o_n" END
FROM penstock_winners _s
WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3'
  AND NOT _s."_penstock_delete"
  AND NOT COALESCE(_t."v" > _s."v", FALSE);

INSERT INTO "test"."t" ("id", "v", "x", "o_n")
SELECT _s."id", _s."v", _s."x", _s."o_n"
FROM penstock_winners _s
WHERE NOT _s."_penstock_delete"
  AND NOT EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3')
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_deleted" _d WHERE _d."id" = _s."id" AND _d."id" BETWEEN '1' AND '3' AND _d."v" > _s."v");

INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "v", _penstock_fields)
SELECT _s."id", _s."v", CASE WHEN _s._penstock_delete THEN CAST('11111' AS varchar(5)) ELSE CAST(CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN '1' ELSE '0' END || '0' || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN '1' ELSE '0' END || '0' || CASE WHEN SUBSTRING(_s."_penstock_has", 3, 1) = '1' THEN '1' ELSE '0' END AS varchar(5)) END
FROM (
SELECT * FROM penstock_staging _s
WHERE NOT _s."_penstock_delete" AND (TRUE)
UNION ALL
SELECT * FROM penstock_staging _s
WHERE NOT COALESCE(NOT _s."_penstock_delete" AND (TRUE), FALSE)
  AND EXISTS (SELECT 1 FROM penstock_shared _o WHERE _o."id" = _s."id" AND _o._penstock_partial = 1)
) _s
WHERE NOT _s."_penstock_delete";

INSERT INTO "penstock"."t_59053f4e81f9_deleted" ("id", "v")
SELECT _s."id", _s."v"
FROM penstock_staging _s
WHERE _s."_penstock_delete"
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_deleted" _d WHERE _d."id" = _s."id" AND _d."id" BETWEEN '1' AND '3' AND _d."v" = _s."v");

INSERT INTO penstock_spliced ("id", "v", "x", "y", "o_n", "p", "valid_from", "valid_to")
SELECT _s."id" AS "id", _s."v" AS "v", _s."x" AS "x", _s."y" AS "y", _s."o_n" AS "o_n", _s."p" AS "p", _s.valid_from, _s.valid_to
FROM (
SELECT _s.*, LEAD(_s.valid_from) OVER (PARTITION BY _s."id" ORDER BY _s."v" NULLS FIRST, _s."_penstock_seq") AS valid_to
FROM (
SELECT valid_from,
  _penstock_seq,
  _penstock_delete,
  _penstock_replaced,
  _penstock_life,
  CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 3, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 4, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END AS _penstock_has,
  "id",
  "v",
  CASE WHEN MAX(CASE WHEN "x" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("x" IGNORE NULLS) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "x",
  CASE WHEN MAX(CASE WHEN "y" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 4, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE(CAST("y" AS integer) IGNORE NULLS) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = 1 END AS "y",
  CASE WHEN MAX(CASE WHEN "o_n" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("o_n" IGNORE NULLS) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "o_n",
  CASE WHEN MAX(CASE WHEN "p" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 4, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("p" IGNORE NULLS) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "p"
FROM (
SELECT _s.*, COALESCE(LEAD(_s."v") OVER (PARTITION BY _s."id" ORDER BY _penstock_place) = _s."v", FALSE) AS _penstock_replaced
FROM (
SELECT _s.*, ROW_NUMBER() OVER (PARTITION BY _s."id" ORDER BY _s."v" NULLS FIRST, _s."_penstock_seq") AS _penstock_place,
  SUM(CASE WHEN _s._penstock_delete THEN 1 ELSE 0 END) OVER (PARTITION BY _s."id" ORDER BY _s."v" NULLS FIRST, _s."_penstock_seq" ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _penstock_life
FROM (
SELECT _h."id", _h."v", _h."x", _h."y", _h."o_n", _h."p",
  _h.valid_from AS valid_from, -1 AS _penstock_seq, FALSE AS _penstock_delete, CAST('1111' AS varchar(4)) AS _penstock_has
FROM "test"."t_history" _h, (SELECT _s."id", MIN(_s."v") AS _penstock_since FROM penstock_staging _s GROUP BY _s."id") _s
WHERE _h."id" = _s."id" AND _h."id" BETWEEN '1' AND '3'
  AND (_h."valid_to" IS NULL OR _h."valid_to" >= _s._penstock_since)
UNION ALL
SELECT _s."id", _s."v", _s."x", CAST(NULL AS boolean) AS "y", _s."o_n", CAST(NULL AS super) AS "p",
  _s."v" AS valid_from, _s."_penstock_seq" AS _penstock_seq, _s."_penstock_delete" AS _penstock_delete, CAST(_s."_penstock_has" || '0' AS varchar(4)) AS _penstock_has
FROM penstock_staging _s
UNION ALL
SELECT _d."id", _d."v", CAST(NULL AS varchar(256)) AS "x", CAST(NULL AS boolean) AS "y", CAST(NULL AS bigint) AS "o_n", CAST(NULL AS super) AS "p",
  _d."v" AS valid_from, -2 AS _penstock_seq, TRUE AS _penstock_delete, CAST('0000' AS varchar(4)) AS _penstock_has
FROM "penstock"."t_59053f4e81f9_deleted" _d, (SELECT _s."id", MIN(_s."v") AS _penstock_since FROM penstock_staging _s GROUP BY _s."id") _s
WHERE _d."id" = _s."id" AND _d."id" BETWEEN '1' AND '3'
  AND _d."v" >= _s._penstock_since
) _s
) _s
) _s
) _s
WHERE NOT _s._penstock_replaced
) _s
WHERE NOT _s._penstock_delete;

DROP TABLE penstock_staging, penstock_shared, penstock_late, penstock_winners, penstock_spliced;

SELECT COUNT(*) FROM (
SELECT * FROM penstock_staging _s
WHERE _s."_penstock_delete"
) _s;

DELETE FROM "test"."t"
USING penstock_staging _s
WHERE "test"."t"."id" = _s."id" AND "test"."t"."id" BETWEEN '1' AND '3'
  AND _s."_penstock_delete"
  AND NOT COALESCE("test"."t"."v" > _s."v", FALSE);

UPDATE "test"."t" AS _t
SET "v" = _s."v",
  "x" = CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN _s."x" ELSE _t."x" END,
  "y" = CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN _s."y" ELSE _t."y" END,
  "p" = CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN _s."p" ELSE _t."p" END
FROM penstock_staging _s
WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3'
  AND NOT _s."_penstock_delete"
  AND NOT COALESCE(_t."v" > _s."v", FALSE);

SELECT COUNT(*) FROM (
SELECT _s._penstock_seq FROM (
SELECT * FROM penstock_staging _s
WHERE NOT _s."_penstock_delete"
) _s
WHERE EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3' AND _t."v" > _s."v")
UNION ALL
SELECT _s._penstock_seq FROM (
SELECT * FROM penstock_staging _s
WHERE NOT _s."_penstock_delete"
) _s
WHERE NOT EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3' AND _t."v" > _s."v")
  AND EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_deleted" _d WHERE _d."id" = _s."id" AND _d."id" BETWEEN '1' AND '3' AND _d."v" > _s."v")
) _s;

DELETE FROM "penstock"."t_59053f4e81f9_patches"
USING penstock_staging _s
WHERE "penstock"."t_59053f4e81f9_patches"."id" = _s."id" AND "penstock"."t_59053f4e81f9_patches"."id" BETWEEN '1' AND '3'
  AND "penstock"."t_59053f4e81f9_patches"."id" = _s."id" AND "penstock"."t_59053f4e81f9_patches"."v" = _s."v"
  AND CASE WHEN _s._penstock_delete THEN CAST('11111' AS varchar(5)) ELSE CAST(CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN '1' ELSE '0' END || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN '1' ELSE '0' END || '0' || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN '1' ELSE '0' END || '0' AS varchar(5)) END LIKE REPLACE("penstock"."t_59053f4e81f9_patches"._penstock_fields, '0', '_') || '%';

INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "v", _penstock_fields)
SELECT _s."id", _s."v", CASE WHEN _s._penstock_delete THEN CAST('11111' AS varchar(5)) ELSE CAST(CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN '1' ELSE '0' END || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN '1' ELSE '0' END || '0' || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN '1' ELSE '0' END || '0' AS varchar(5)) END
FROM (
SELECT * FROM penstock_staging _s
WHERE NOT _s."_penstock_delete" AND (TRUE)
UNION ALL
SELECT * FROM penstock_staging _s
WHERE NOT COALESCE(NOT _s."_penstock_delete" AND (TRUE), FALSE)
  AND EXISTS (SELECT 1 FROM penstock_shared _o WHERE _o."id" = _s."id" AND _o._penstock_partial = 1)
) _s
WHERE NOT _s."_penstock_delete";

CREATE TEMP TABLE penstock_fills ("_penstock_seq" bigint, "_penstock_has" varchar(8192)) DISTSTYLE EVEN;

DELETE FROM penstock_fills;

INSERT INTO penstock_fills
SELECT * FROM (
SELECT _s._penstock_seq, CAST(CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' AND SUM(CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN 1 ELSE 0 END) OVER (PARTITION BY _s."id" ORDER BY _s."v" DESC NULLS LAST, _s._penstock_seq DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = 1 THEN '1' ELSE '0' END || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' AND SUM(CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN 1 ELSE 0 END) OVER (PARTITION BY _s."id" ORDER BY _s."v" DESC NULLS LAST, _s._penstock_seq DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = 1 THEN '1' ELSE '0' END || CASE WHEN SUBSTRING(_s."_penstock_has", 3, 1) = '1' AND SUM(CASE WHEN SUBSTRING(_s."_penstock_has", 3, 1) = '1' THEN 1 ELSE 0 END) OVER (PARTITION BY _s."id" ORDER BY _s."v" DESC NULLS LAST, _s._penstock_seq DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = 1 THEN '1' ELSE '0' END || CASE WHEN SUBSTRING(_s."_penstock_has", 4, 1) = '1' AND SUM(CASE WHEN SUBSTRING(_s."_penstock_has", 4, 1) = '1' THEN 1 ELSE 0 END) OVER (PARTITION BY _s."id" ORDER BY _s."v" DESC NULLS LAST, _s._penstock_seq DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = 1 THEN '1' ELSE '0' END || '0' AS varchar(5)) AS _penstock_has
FROM (
SELECT _s."id", _s."v", _s._penstock_seq AS _penstock_seq, CASE WHEN _s._penstock_delete THEN CAST('11111' AS varchar(5)) ELSE CAST(CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN '1' ELSE '0' END || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN '1' ELSE '0' END || '0' || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN '1' ELSE '0' END || '0' AS varchar(5)) END AS _penstock_has
FROM (
SELECT * FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM penstock_late _l WHERE _l._penstock_seq = _s._penstock_seq)
) _s
WHERE EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3' AND _t."v" > _s."v")
UNION ALL
SELECT _n."id", _n."v", -1 AS _penstock_seq, CAST(RPAD(_n._penstock_fields, 5, '0') AS varchar(5)) AS _penstock_has
FROM "penstock"."t_59053f4e81f9_patches" _n, (
SELECT _t."id", _t."v" FROM "test"."t" _t, (
SELECT DISTINCT _s."id" FROM (
SELECT * FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM penstock_late _l WHERE _l._penstock_seq = _s._penstock_seq)
) _s
) _s
WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3'
) _s
WHERE _n."id" = _s."id" AND _n."id" BETWEEN '1' AND '3'
  AND NOT COALESCE(_n."v" > _s."v", FALSE)
UNION ALL
SELECT _t."id", _t."v", -1 AS _penstock_seq, CAST('1111' || '0' AS varchar(5)) AS _penstock_has
FROM "test"."t" _t, (
SELECT DISTINCT _s."id" FROM (
SELECT * FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM penstock_late _l WHERE _l._penstock_seq = _s._penstock_seq)
) _s
) _s
WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3'
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_patches" _n WHERE _n."id" = _t."id" AND _n."v" = _t."v")
UNION ALL
SELECT _d."id", _d."v", -1 AS _penstock_seq, CAST('11111' AS varchar(5)) AS _penstock_has
FROM "penstock"."t_59053f4e81f9_deleted" _d, (
SELECT DISTINCT _s."id" FROM (
SELECT * FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM penstock_late _l WHERE _l._penstock_seq = _s._penstock_seq)
) _s
) _s
WHERE _d."id" = _s."id" AND _d."id" BETWEEN '1' AND '3'
) _s
) _s
WHERE _penstock_seq >= 0
  AND _penstock_has LIKE '%1%';

SELECT COUNT(*) FROM (
SELECT DISTINCT _s."id" FROM (
SELECT * FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM penstock_fills _l WHERE _l._penstock_seq = _s._penstock_seq)
) _s
) _s;

INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "v", _penstock_fields)
SELECT _t."id", _t."v", CAST('1111' || '0' AS varchar(5))
FROM "test"."t" _t
WHERE EXISTS (SELECT 1 FROM (
SELECT * FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM penstock_fills _l WHERE _l._penstock_seq = _s._penstock_seq)
) _s WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3')
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_patches" _n WHERE _n."id" = _t."id" AND _n."v" = _t."v");

INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "v", _penstock_fields)
SELECT _s."id", _s."v", CASE WHEN _s._penstock_delete THEN CAST('11111' AS varchar(5)) ELSE CAST(CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN '1' ELSE '0' END || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN '1' ELSE '0' END || '0' || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN '1' ELSE '0' END || '0' AS varchar(5)) END
FROM (
SELECT * FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM penstock_fills _l WHERE _l._penstock_seq = _s._penstock_seq)
) _s
WHERE NOT _s."_penstock_delete"
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_patches" _n WHERE _n."id" = _s."id" AND _n."v" = _s."v" AND _n._penstock_fields = CASE WHEN _s._penstock_delete THEN CAST('11111' AS varchar(5)) ELSE CAST(CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN '1' ELSE '0' END || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN '1' ELSE '0' END || '0' || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN '1' ELSE '0' END || '0' AS varchar(5)) END);

UPDATE "test"."t" AS _t
SET "x" = CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN _s."x" ELSE _t."x" END,
  "y" = CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN _s."y" ELSE _t."y" END,
  "o_n" = CASE WHEN SUBSTRING(_s."_penstock_has", 3, 1) = '1' THEN _s."o_n" ELSE _t."o_n" END,
  "p" = CASE WHEN SUBSTRING(_s."_penstock_has", 4, 1) = '1' THEN _s."p" ELSE _t."p" END
FROM (
SELECT * FROM (
SELECT "id",
  _penstock_place,
  _penstock_count,
  CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 3, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 4, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END AS _penstock_has,
  CASE WHEN MAX(CASE WHEN "x" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("x" IGNORE NULLS) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "x",
  CASE WHEN MAX(CASE WHEN "y" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE(CAST("y" AS integer) IGNORE NULLS) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = 1 END AS "y",
  CASE WHEN MAX(CASE WHEN "o_n" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 3, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("o_n" IGNORE NULLS) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "o_n",
  CASE WHEN MAX(CASE WHEN "p" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 4, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("p" IGNORE NULLS) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "p"
FROM (
SELECT _s."id",
  _f._penstock_has,
  ROW_NUMBER() OVER (PARTITION BY _s."id" ORDER BY _s."v", _s."_penstock_seq") AS _penstock_place, COUNT(*) OVER (PARTITION BY _s."id") AS _penstock_count,
  CASE WHEN SUBSTRING(_f."_penstock_has", 1, 1) = '1' THEN _s."x" END AS "x",
  CASE WHEN SUBSTRING(_f."_penstock_has", 2, 1) = '1' THEN _s."y" END AS "y",
  CASE WHEN SUBSTRING(_f."_penstock_has", 3, 1) = '1' THEN CAST(NULL AS bigint) END AS "o_n",
  CASE WHEN SUBSTRING(_f."_penstock_has", 4, 1) = '1' THEN _s."p" END AS "p"
FROM penstock_staging _s, penstock_fills _f
WHERE _f._penstock_seq = _s._penstock_seq
) _s
) _s
WHERE _penstock_place = _penstock_count
) _s
WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3'
  AND EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_patches" _n WHERE _n."id" = _t."id" AND _n."v" = _t."v");

INSERT INTO penstock_spliced ("id", "v", "x", "y", "o_n", "p", "valid_from", "valid_to")
SELECT _s."id" AS "id", _s."v" AS "v", CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN _s."x" ELSE CASE WHEN _h."id" IS NOT NULL AND _s._penstock_life = 0 THEN _h."x" ELSE NULL END END AS "x", CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN _s."y" ELSE CASE WHEN _h."id" IS NOT NULL AND _s._penstock_life = 0 THEN _h."y" ELSE NULL END END AS "y", CASE WHEN SUBSTRING(_s."_penstock_has", 3, 1) = '1' THEN _s."o_n" ELSE CASE WHEN _h."id" IS NOT NULL AND _s._penstock_life = 0 THEN _h."o_n" ELSE NULL END END AS "o_n", CASE WHEN SUBSTRING(_s."_penstock_has", 4, 1) = '1' THEN _s."p" ELSE CASE WHEN _h."id" IS NOT NULL AND _s._penstock_life = 0 THEN _h."p" ELSE NULL END END AS "p", _s.valid_from, _s.valid_to
FROM (
SELECT _s.*, LEAD(_s.valid_from) OVER (PARTITION BY _s."id" ORDER BY _s."v" NULLS FIRST, _s."_penstock_seq") AS valid_to
FROM (
SELECT valid_from,
  _penstock_seq,
  _penstock_delete,
  _penstock_replaced,
  _penstock_life,
  CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 3, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 4, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 5, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 6, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END AS _penstock_has,
  "id",
  "v",
  CASE WHEN MAX(CASE WHEN "x" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("x" IGNORE NULLS) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "x",
  CASE WHEN MAX(CASE WHEN "y" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE(CAST("y" AS integer) IGNORE NULLS) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = 1 END AS "y",
  CASE WHEN MAX(CASE WHEN "o_n" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 3, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("o_n" IGNORE NULLS) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "o_n",
  CASE WHEN MAX(CASE WHEN "p" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 4, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("p" IGNORE NULLS) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "p"
FROM (
SELECT _s.*, COALESCE(LEAD(_s."v") OVER (PARTITION BY _s."id" ORDER BY _penstock_place) = _s."v", FALSE) AS _penstock_replaced
FROM (
SELECT _s.*, ROW_NUMBER() OVER (PARTITION BY _s."id" ORDER BY _s."v" NULLS FIRST, _s."_penstock_seq") AS _penstock_place,
  SUM(CASE WHEN _s._penstock_delete THEN 1 ELSE 0 END) OVER (PARTITION BY _s."id" ORDER BY _s."v" NULLS FIRST, _s."_penstock_seq" ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _penstock_life
FROM (
SELECT _h."id", _h."v", _h."x", _h."y", _h."o_n", _h."p",
  _h.valid_from AS valid_from, -1 AS _penstock_seq, FALSE AS _penstock_delete, CAST(_h._penstock_has AS varchar(6)) AS _penstock_has
FROM (
SELECT valid_from, valid_to, _penstock_has,
  "id",
  "v",
  CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN "x" END AS "x",
  CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN "y" END AS "y",
  CASE WHEN SUBSTRING("_penstock_has", 3, 1) = '1' THEN "o_n" END AS "o_n",
  CASE WHEN SUBSTRING("_penstock_has", 4, 1) = '1' THEN "p" END AS "p"
FROM (
SELECT _h.*, CASE WHEN _n._penstock_fields IS NULL OR _h.valid_from < _s._penstock_since THEN CAST('11111' AS varchar(5)) ELSE CAST(RPAD(_n._penstock_fields, 5, '0') AS varchar(5)) END || '1' AS _penstock_has
FROM "test"."t_history" _h
JOIN (SELECT _s."id", MIN(_s."v") AS _penstock_since FROM penstock_staging _s GROUP BY _s."id") _s ON _h."id" = _s."id" AND _h."id" BETWEEN '1' AND '3'
LEFT JOIN "penstock"."t_59053f4e81f9_patches" _n ON _n."id" = _h."id" AND _n."v" = _h."v"
WHERE (_h."valid_to" IS NULL OR _h."valid_to" >= _s._penstock_since)
) _h
) _h
UNION ALL
SELECT _s."id", _s."v", _s."x", _s."y", CAST(NULL AS bigint) AS "o_n", _s."p",
  _s."v" AS valid_from, _s."_penstock_seq" AS _penstock_seq, _s."_penstock_delete" AS _penstock_delete, CAST(CASE WHEN _s._penstock_delete THEN CAST('00000' AS varchar(5)) ELSE CAST(CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN '1' ELSE '0' END || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN '1' ELSE '0' END || '0' || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN '1' ELSE '0' END || '0' AS varchar(5)) END || '0' AS varchar(6)) AS _penstock_has
FROM penstock_staging _s
UNION ALL
SELECT _d."id", _d."v", CAST(NULL AS varchar(256)) AS "x", CAST(NULL AS boolean) AS "y", CAST(NULL AS bigint) AS "o_n", CAST(NULL AS super) AS "p",
  _d."v" AS valid_from, -2 AS _penstock_seq, TRUE AS _penstock_delete, CAST('000000' AS varchar(6)) AS _penstock_has
FROM "penstock"."t_59053f4e81f9_deleted" _d, (SELECT _s."id", MIN(_s."v") AS _penstock_since FROM penstock_staging _s GROUP BY _s."id") _s
WHERE _d."id" = _s."id" AND _d."id" BETWEEN '1' AND '3'
  AND _d."v" >= _s._penstock_since
) _s
) _s
) _s
) _s
WHERE NOT _s._penstock_replaced
) _s
LEFT JOIN "test"."t_history" _h ON _h."id" = _s."id" AND _h."v" = _s."v"
WHERE NOT _s._penstock_delete;

SELECT 1 FROM "test"."t" LIMIT 1;

DROP TABLE penstock_staging, penstock_shared, penstock_late, penstock_fills, penstock_spliced;

UPDATE "test"."t" AS _t
SET "v" = _s."v",
  "x" = _s."x",
  "y" = _s."y",
  "o_n" = _s."o_n",
  "p" = _s."p"
FROM penstock_staging _s
WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3'
  AND NOT COALESCE(_t."v" > _s."v", FALSE);

SELECT COUNT(*) FROM (
SELECT _s._penstock_seq FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3' AND _t."v" > _s."v")
UNION ALL
SELECT _s._penstock_seq FROM penstock_staging _s
WHERE NOT EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3' AND _t."v" > _s."v")
  AND EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_deleted" _d WHERE _d."id" = _s."id" AND _d."id" BETWEEN '1' AND '3' AND _d."v" > _s."v")
) _s;

DELETE FROM "penstock"."t_59053f4e81f9_patches"
USING penstock_staging _s
WHERE "penstock"."t_59053f4e81f9_patches"."id" = _s."id" AND "penstock"."t_59053f4e81f9_patches"."id" BETWEEN '1' AND '3'
  AND "penstock"."t_59053f4e81f9_patches"."id" = _s."id" AND "penstock"."t_59053f4e81f9_patches"."v" = _s."v"
  AND CAST('1111' || '0' AS varchar(5)) LIKE REPLACE("penstock"."t_59053f4e81f9_patches"._penstock_fields, '0', '_') || '%';

INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "v", _penstock_fields)
SELECT _s."id", _s."v", CAST('1111' || '0' AS varchar(5))
FROM (
SELECT * FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM penstock_fills _l WHERE _l._penstock_seq = _s._penstock_seq)
) _s
WHERE NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_patches" _n WHERE _n."id" = _s."id" AND _n."v" = _s."v" AND _n._penstock_fields = CAST('1111' || '0' AS varchar(5)));

INSERT INTO penstock_spliced ("id", "v", "x", "y", "o_n", "p", "valid_from", "valid_to")
SELECT _s."id" AS "id", _s."v" AS "v", CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN _s."x" ELSE CASE WHEN _h."id" IS NOT NULL AND _s._penstock_life = 0 THEN _h."x" ELSE NULL END END AS "x", CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN _s."y" ELSE CASE WHEN _h."id" IS NOT NULL AND _s._penstock_life = 0 THEN _h."y" ELSE NULL END END AS "y", CASE WHEN SUBSTRING(_s."_penstock_has", 3, 1) = '1' THEN _s."o_n" ELSE CASE WHEN _h."id" IS NOT NULL AND _s._penstock_life = 0 THEN _h."o_n" ELSE NULL END END AS "o_n", CASE WHEN SUBSTRING(_s."_penstock_has", 4, 1) = '1' THEN _s."p" ELSE CASE WHEN _h."id" IS NOT NULL AND _s._penstock_life = 0 THEN _h."p" ELSE NULL END END AS "p", _s.valid_from, _s.valid_to
FROM (
SELECT _s.*, LEAD(_s.valid_from) OVER (PARTITION BY _s."id" ORDER BY _s."v" NULLS FIRST, _s."_penstock_seq") AS valid_to
FROM (
SELECT valid_from,
  _penstock_seq,
  _penstock_delete,
  _penstock_replaced,
  _penstock_life,
  CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 3, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 4, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 5, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 6, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END AS _penstock_has,
  "id",
  "v",
  CASE WHEN MAX(CASE WHEN "x" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("x" IGNORE NULLS) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "x",
  CASE WHEN MAX(CASE WHEN "y" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE(CAST("y" AS integer) IGNORE NULLS) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = 1 END AS "y",
  CASE WHEN MAX(CASE WHEN "o_n" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 3, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("o_n" IGNORE NULLS) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "o_n",
  CASE WHEN MAX(CASE WHEN "p" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 4, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("p" IGNORE NULLS) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "p"
FROM (
SELECT _s.*, COALESCE(LEAD(_s."v") OVER (PARTITION BY _s."id" ORDER BY _penstock_place) = _s."v", FALSE) AS _penstock_replaced
FROM (
SELECT _s.*, ROW_NUMBER() OVER (PARTITION BY _s."id" ORDER BY _s."v" NULLS FIRST, _s."_penstock_seq") AS _penstock_place,
  SUM(CASE WHEN _s._penstock_delete THEN 1 ELSE 0 END) OVER (PARTITION BY _s."id" ORDER BY _s."v" NULLS FIRST, _s."_penstock_seq" ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _penstock_life
FROM (
SELECT _h."id", _h."v", _h."x", _h."y", _h."o_n", _h."p",
  _h.valid_from AS valid_from, -1 AS _penstock_seq, FALSE AS _penstock_delete, CAST(_h._penstock_has AS varchar(6)) AS _penstock_has
FROM (
SELECT valid_from, valid_to, _penstock_has,
  "id",
  "v",
  CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN "x" END AS "x",
  CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN "y" END AS "y",
  CASE WHEN SUBSTRING("_penstock_has", 3, 1) = '1' THEN "o_n" END AS "o_n",
  CASE WHEN SUBSTRING("_penstock_has", 4, 1) = '1' THEN "p" END AS "p"
FROM (
SELECT _h.*, CASE WHEN _n._penstock_fields IS NULL OR _h.valid_from < _s._penstock_since THEN CAST('11111' AS varchar(5)) ELSE CAST(RPAD(_n._penstock_fields, 5, '0') AS varchar(5)) END || '1' AS _penstock_has
FROM "test"."t_history" _h
JOIN (SELECT _s."id", MIN(_s."v") AS _penstock_since FROM penstock_staging _s GROUP BY _s."id") _s ON _h."id" = _s."id" AND _h."id" BETWEEN '1' AND '3'
LEFT JOIN "penstock"."t_59053f4e81f9_patches" _n ON _n."id" = _h."id" AND _n."v" = _h."v"
WHERE (_h."valid_to" IS NULL OR _h."valid_to" >= _s._penstock_since)
) _h
) _h
UNION ALL
SELECT _s."id", _s."v", _s."x", _s."y", _s."o_n", _s."p",
  _s."v" AS valid_from, _s."_penstock_seq" AS _penstock_seq, FALSE AS _penstock_delete, CAST(CAST('1111' || '0' AS varchar(5)) || '0' AS varchar(6)) AS _penstock_has
FROM penstock_staging _s
UNION ALL
SELECT _d."id", _d."v", CAST(NULL AS varchar(256)) AS "x", CAST(NULL AS boolean) AS "y", CAST(NULL AS bigint) AS "o_n", CAST(NULL AS super) AS "p",
  _d."v" AS valid_from, -2 AS _penstock_seq, TRUE AS _penstock_delete, CAST('000000' AS varchar(6)) AS _penstock_has
FROM "penstock"."t_59053f4e81f9_deleted" _d, (SELECT _s."id", MIN(_s."v") AS _penstock_since FROM penstock_staging _s GROUP BY _s."id") _s
WHERE _d."id" = _s."id" AND _d."id" BETWEEN '1' AND '3'
  AND _d."v" >= _s._penstock_since
) _s
) _s
) _s
) _s
WHERE NOT _s._penstock_replaced
) _s
LEFT JOIN "test"."t_history" _h ON _h."id" = _s."id" AND _h."v" = _s."v"
WHERE NOT _s._penstock_delete;

DROP TABLE penstock_staging, penstock_late, penstock_fills, penstock_spliced;

