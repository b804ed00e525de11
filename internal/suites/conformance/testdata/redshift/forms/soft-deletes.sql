SELECT MAX("place") FROM "test"."t";

INSERT INTO "test"."t" ("id", "v", "x", "y", "o", "p", "_penstock_deleted", "place", "batch", "loaded_at")
SELECT _s."id", _s."v", _s."x", _s."y", _s."o", _s."p", FALSE, 0 + ROW_NUMBER() OVER (ORDER BY _s."_penstock_seq"), 1, CAST('NOW' AS timestamptz)
FROM penstock_staging _s
WHERE NOT EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '2');

DROP TABLE penstock_staging;

INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "v", _penstock_fields)
SELECT _t."id", _t."v", CAST('1111' AS varchar(4))
FROM "test"."t" _t
WHERE EXISTS (SELECT 1 FROM penstock_staging _s WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3' AND (TRUE OR _s."_penstock_delete") AND NOT COALESCE(_t."v" > _s."v", FALSE))
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_patches" _n WHERE _n."id" = _t."id" AND _n."v" = _t."v");

INSERT INTO penstock_shared
SELECT _s."id", MAX(CASE WHEN (TRUE OR _s."_penstock_delete") THEN 1 ELSE 0 END)
FROM penstock_staging _s GROUP BY _s."id" HAVING COUNT(*) > 1;

INSERT INTO penstock_winners ("id", "v", "x", "o", "_penstock_seq", "_penstock_delete", "_penstock_has", "_penstock_first")
SELECT _s."id", _s."v", _s."x", _s."o", _s."_penstock_seq", _s."_penstock_delete", _s."_penstock_has", _s."_penstock_seq"
FROM penstock_staging _s
WHERE NOT EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3' AND _t."v" > _s."v")
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_deleted" _d WHERE _d."id" = _s."id" AND _d."id" BETWEEN '1' AND '3' AND _d."v" > _s."v" AND _s."_penstock_delete")
  AND NOT EXISTS (SELECT 1 FROM penstock_shared _o WHERE _o."id" = _s."id")
UNION ALL
SELECT "id", "v", "x", "o", "_penstock_seq", "_penstock_delete", "_penstock_has", "_penstock_first"
FROM (
SELECT _penstock_place,
  _penstock_count,
  "id",
  "v",
  CASE WHEN MAX(CASE WHEN "x" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id", "_penstock_delete" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", "_penstock_delete" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("x" IGNORE NULLS) OVER (PARTITION BY "id", "_penstock_delete" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "x",
  CASE WHEN MAX(CASE WHEN "o" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id", "_penstock_delete" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", "_penstock_delete" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("o" IGNORE NULLS) OVER (PARTITION BY "id", "_penstock_delete" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "o",
  "_penstock_seq",
  "_penstock_delete",
  CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", "_penstock_delete" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", "_penstock_delete" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END AS "_penstock_has",
  "_penstock_first"
FROM (
SELECT _s.*, ROW_NUMBER() OVER (PARTITION BY _s."id", _s."_penstock_delete" ORDER BY _s."v", _s."_penstock_seq") AS _penstock_place,
  COUNT(*) OVER (PARTITION BY _s."id", _s."_penstock_delete") AS _penstock_count,
  MIN(_s."_penstock_seq") OVER (PARTITION BY _s."id", _s."_penstock_delete") AS _penstock_first
FROM (
SELECT _s.*, SUM(1) OVER (PARTITION BY _s."id" ORDER BY _s."v" DESC, _s."_penstock_seq" DESC
  ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS _penstock_later
FROM penstock_staging _s
WHERE NOT EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3' AND _t."v" > _s."v")
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_deleted" _d WHERE _d."id" = _s."id" AND _d."id" BETWEEN '1' AND '3' AND _d."v" > _s."v" AND _s."_penstock_delete")
  AND EXISTS (SELECT 1 FROM penstock_shared _o WHERE _o."id" = _s."id")
) _s
WHERE _penstock_later IS NULL OR NOT _s."_penstock_delete"
) _s
) _s
WHERE _penstock_place = _penstock_count;

UPDATE "test"."t" AS _t
SET "v" = _s."v",
  "x" = CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN _s."x" ELSE _t."x" END,
  "o" = CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN _s."o" ELSE _t."o" END,
  "_penstock_deleted" = FALSE,
  "batch" = 2,
  "loaded_at" = CAST('NOW' AS timestamptz)
FROM penstock_winners _s
WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3'
  AND NOT _s."_penstock_delete"
  AND NOT COALESCE(_t."v" > _s."v", FALSE);

INSERT INTO "test"."t" ("id", "v", "x", "o", "_penstock_deleted", "place", "batch", "loaded_at")
SELECT _s."id", _s."v", _s."x", _s."o", FALSE, 2 + ROW_NUMBER() OVER (ORDER BY _s."_penstock_first"), 2, CAST('NOW' AS timestamptz)
FROM penstock_winners _s
WHERE NOT _s."_penstock_delete"
  AND NOT EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3')
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_deleted" _d WHERE _d."id" = _s."id" AND _d."id" BETWEEN '1' AND '3' AND _d."v" > _s."v" AND _s."_penstock_delete");

UPDATE "test"."t" AS _t
SET "_penstock_deleted" = TRUE,
  "v" = _s."v",
  "batch" = 2,
  "loaded_at" = CAST('NOW' AS timestamptz)
FROM penstock_winners _s
WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3'
  AND _s."_penstock_delete"
  AND NOT COALESCE(_t."v" > _s."v", FALSE);

INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "v", _penstock_fields)
SELECT _s."id", _s."v", CASE WHEN _s._penstock_delete THEN CAST('0000' AS varchar(4)) ELSE CAST(CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN '1' ELSE '0' END || '0' || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN '1' ELSE '0' END || '0' AS varchar(4)) END
FROM (
SELECT * FROM penstock_staging _s
WHERE (TRUE OR _s."_penstock_delete")
UNION ALL
SELECT * FROM penstock_staging _s
WHERE NOT COALESCE((TRUE OR _s."_penstock_delete"), FALSE)
  AND EXISTS (SELECT 1 FROM penstock_shared _o WHERE _o."id" = _s."id" AND _o._penstock_partial = 1)
) _s;

SELECT COUNT(*) FROM (
SELECT * FROM (
SELECT _d.*, ROW_NUMBER() OVER (PARTITION BY _d."id" ORDER BY _d."v" DESC NULLS LAST) AS _penstock_place
FROM "penstock"."t_59053f4e81f9_deleted" _d
WHERE EXISTS (SELECT 1 FROM penstock_staging _s WHERE _d."id" = _s."id" AND _d."id" BETWEEN '1' AND '3')
) _s
WHERE _penstock_place = 1
  AND _s."v" IS NOT NULL
  AND EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3' AND NOT COALESCE(_t."v" > _s."v", FALSE) AND NOT COALESCE(_t."v" = _s."v", FALSE))
) _s;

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
  AND EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_deleted" _d WHERE _d."id" = _s."id" AND _d."id" BETWEEN '1' AND '3' AND _d."v" > _s."v" AND _s."_penstock_delete")
) _s;

DELETE FROM "penstock"."t_59053f4e81f9_patches"
USING penstock_staging _s
WHERE "penstock"."t_59053f4e81f9_patches"."id" = _s."id" AND "penstock"."t_59053f4e81f9_patches"."id" BETWEEN '1' AND '3'
  AND NOT COALESCE("penstock"."t_59053f4e81f9_patches"."v" > _s."v", FALSE)
  AND CASE WHEN _s._penstock_delete THEN CAST('0000' AS varchar(4)) ELSE CAST(CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN '1' ELSE '0' END || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN '1' ELSE '0' END || '0' || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN '1' ELSE '0' END AS varchar(4)) END LIKE REPLACE("penstock"."t_59053f4e81f9_patches"._penstock_fields, '0', '_') || '%';

INSERT INTO penstock_fills
SELECT * FROM (
SELECT _s._penstock_seq, CAST(CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' AND SUM(CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN 1 ELSE 0 END) OVER (PARTITION BY _s."id" ORDER BY _s."v" DESC NULLS LAST, _s._penstock_seq DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = 1 THEN '1' ELSE '0' END || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' AND SUM(CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN 1 ELSE 0 END) OVER (PARTITION BY _s."id" ORDER BY _s."v" DESC NULLS LAST, _s._penstock_seq DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = 1 THEN '1' ELSE '0' END || '0' || CASE WHEN SUBSTRING(_s."_penstock_has", 4, 1) = '1' AND SUM(CASE WHEN SUBSTRING(_s."_penstock_has", 4, 1) = '1' THEN 1 ELSE 0 END) OVER (PARTITION BY _s."id" ORDER BY _s."v" DESC NULLS LAST, _s._penstock_seq DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = 1 THEN '1' ELSE '0' END AS varchar(4)) AS _penstock_has
FROM (
SELECT _s."id", _s."v", _s._penstock_seq AS _penstock_seq, CASE WHEN _s._penstock_delete THEN CAST('0000' AS varchar(4)) ELSE CAST(CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN '1' ELSE '0' END || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN '1' ELSE '0' END || '0' || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN '1' ELSE '0' END AS varchar(4)) END AS _penstock_has
FROM (
SELECT * FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM penstock_late _l WHERE _l._penstock_seq = _s._penstock_seq)
) _s
WHERE EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3' AND _t."v" > _s."v")
UNION ALL
SELECT _n."id", _n."v", -1 AS _penstock_seq, CAST(RPAD(_n._penstock_fields, 4, '0') AS varchar(4)) AS _penstock_has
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
SELECT _t."id", _t."v", -1 AS _penstock_seq, CAST('1111' AS varchar(4)) AS _penstock_has
FROM "test"."t" _t, (
SELECT DISTINCT _s."id" FROM (
SELECT * FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM penstock_late _l WHERE _l._penstock_seq = _s._penstock_seq)
) _s
) _s
WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3'
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_patches" _n WHERE _n."id" = _t."id" AND _n."v" = _t."v")
) _s
) _s
WHERE _penstock_seq >= 0
  AND _penstock_has LIKE '%1%';

UPDATE "test"."t" AS _t
SET "x" = CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN _s."x" ELSE _t."x" END,
  "y" = CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN _s."y" ELSE _t."y" END,
  "p" = CASE WHEN SUBSTRING(_s."_penstock_has", 3, 1) = '1' THEN _s."p" ELSE _t."p" END,
  "batch" = 3,
  "loaded_at" = CAST('NOW' AS timestamptz)
FROM (
SELECT * FROM (
SELECT "id",
  _penstock_place,
  _penstock_count,
  CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 4, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END AS _penstock_has,
  CASE WHEN MAX(CASE WHEN "x" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("x" IGNORE NULLS) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "x",
  CASE WHEN MAX(CASE WHEN "y" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE(CAST("y" AS integer) IGNORE NULLS) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = 1 END AS "y",
  CASE WHEN MAX(CASE WHEN "p" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 4, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("p" IGNORE NULLS) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "p"
FROM (
SELECT _s."id",
  _f._penstock_has,
  ROW_NUMBER() OVER (PARTITION BY _s."id" ORDER BY _s."v", _s."_penstock_seq") AS _penstock_place, COUNT(*) OVER (PARTITION BY _s."id") AS _penstock_count,
  CASE WHEN SUBSTRING(_f."_penstock_has", 1, 1) = '1' THEN _s."x" END AS "x",
  CASE WHEN SUBSTRING(_f."_penstock_has", 2, 1) = '1' THEN _s."y" END AS "y",
  CASE WHEN SUBSTRING(_f."_penstock_has", 4, 1) = '1' THEN _s."p" END AS "p"
FROM penstock_staging _s, penstock_fills _f
WHERE _f._penstock_seq = _s._penstock_seq
) _s
) _s
WHERE _penstock_place = _penstock_count
) _s
WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3'
  AND EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_patches" _n WHERE _n."id" = _t."id" AND _n."v" = _t."v");

DROP TABLE penstock_staging, penstock_shared, penstock_late, penstock_fills;

UPDATE "test"."t" AS _t
SET "v" = _s."v",
  "x" = _s."x",
  "y" = _s."y",
  "o" = _s."o",
  "p" = _s."p",
  "_penstock_deleted" = FALSE,
  "batch" = 4,
  "loaded_at" = CAST('NOW' AS timestamptz)
FROM penstock_staging _s
WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3'
  AND NOT COALESCE(_t."v" > _s."v", FALSE);

DELETE FROM "penstock"."t_59053f4e81f9_patches"
USING penstock_staging _s
WHERE "penstock"."t_59053f4e81f9_patches"."id" = _s."id" AND "penstock"."t_59053f4e81f9_patches"."id" BETWEEN '1' AND '3'
  AND NOT COALESCE("penstock"."t_59053f4e81f9_patches"."v" > _s."v", FALSE)
  AND CAST('1111' AS varchar(4)) LIKE REPLACE("penstock"."t_59053f4e81f9_patches"._penstock_fields, '0', '_') || '%';

INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "v", _penstock_fields)
SELECT _s."id", _s."v", CAST('1111' AS varchar(4))
FROM (
SELECT * FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM penstock_fills _l WHERE _l._penstock_seq = _s._penstock_seq)
) _s
WHERE NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_patches" _n WHERE _n."id" = _s."id" AND _n."v" = _s."v" AND _n._penstock_fields = CAST('1111' AS varchar(4)));

CREATE TEMP TABLE penstock_staging ("id" bigint, "v" bigint, "_penstock_seq" bigint, "_penstock_delete" boolean) DISTSTYLE KEY DISTKEY ("id");

UPDATE "test"."t" AS _t
SET "v" = _s."v"
FROM penstock_staging _s
WHERE _t."id" = _s."id" AND _t."id" BETWEEN '3' AND '3'
  AND NOT _s."_penstock_delete"
  AND NOT COALESCE(_t."v" > _s."v", FALSE);

DELETE FROM "penstock"."t_59053f4e81f9_patches"
USING penstock_staging _s
WHERE "penstock"."t_59053f4e81f9_patches"."id" = _s."id" AND "penstock"."t_59053f4e81f9_patches"."id" BETWEEN '3' AND '3'
  AND NOT COALESCE("penstock"."t_59053f4e81f9_patches"."v" > _s."v", FALSE)
  AND CASE WHEN _s._penstock_delete THEN CAST('1111' AS varchar(4)) ELSE CAST('0000' AS varchar(4)) END LIKE REPLACE("penstock"."t_59053f4e81f9_patches"._penstock_fields, '0', '_') || '%';

DROP TABLE penstock_staging, penstock_shared, penstock_late;

INSERT INTO penstock_fills
SELECT * FROM (
SELECT _s._penstock_seq, CAST(CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' AND SUM(CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN 1 ELSE 0 END) OVER (PARTITION BY _s."id" ORDER BY _s."v" DESC NULLS LAST, _s._penstock_seq DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = 1 THEN '1' ELSE '0' END || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' AND SUM(CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN 1 ELSE 0 END) OVER (PARTITION BY _s."id" ORDER BY _s."v" DESC NULLS LAST, _s._penstock_seq DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = 1 THEN '1' ELSE '0' END || CASE WHEN SUBSTRING(_s."_penstock_has", 3, 1) = '1' AND SUM(CASE WHEN SUBSTRING(_s."_penstock_has", 3, 1) = '1' THEN 1 ELSE 0 END) OVER (PARTITION BY _s."id" ORDER BY _s."v" DESC NULLS LAST, _s._penstock_seq DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = 1 THEN '1' ELSE '0' END || CASE WHEN SUBSTRING(_s."_penstock_has", 4, 1) = '1' AND SUM(CASE WHEN SUBSTRING(_s."_penstock_has", 4, 1) = '1' THEN 1 ELSE 0 END) OVER (PARTITION BY _s."id" ORDER BY _s."v" DESC NULLS LAST, _s._penstock_seq DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = 1 THEN '1' ELSE '0' END AS varchar(4)) AS _penstock_has
FROM (
SELECT _s."id", _s."v", _s._penstock_seq AS _penstock_seq, CASE WHEN _s._penstock_delete THEN CAST('1111' AS varchar(4)) ELSE CAST('0000' AS varchar(4)) END AS _penstock_has
FROM (
SELECT * FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM penstock_late _l WHERE _l._penstock_seq = _s._penstock_seq)
) _s
WHERE EXISTS (SELECT 1 FROM "test"."cleared" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '1' AND _t."v" > _s."v")
UNION ALL
SELECT _n."id", _n."v", -1 AS _penstock_seq, CAST(RPAD(_n._penstock_fields, 4, '0') AS varchar(4)) AS _penstock_has
FROM "penstock"."cleared_e43541f3ac7b_patches" _n, (
SELECT _t."id", _t."v" FROM "test"."cleared" _t, (
SELECT DISTINCT _s."id" FROM (
SELECT * FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM penstock_late _l WHERE _l._penstock_seq = _s._penstock_seq)
) _s
) _s
WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '1'
) _s
WHERE _n."id" = _s."id" AND _n."id" BETWEEN '1' AND '1'
  AND NOT COALESCE(_n."v" > _s."v", FALSE)
UNION ALL
SELECT _t."id", _t."v", -1 AS _penstock_seq, CAST('1111' AS varchar(4)) AS _penstock_has
FROM "test"."cleared" _t, (
SELECT DISTINCT _s."id" FROM (
SELECT * FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM penstock_late _l WHERE _l._penstock_seq = _s._penstock_seq)
) _s
) _s
WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '1'
  AND NOT EXISTS (SELECT 1 FROM "penstock"."cleared_e43541f3ac7b_patches" _n WHERE _n."id" = _t."id" AND _n."v" = _t."v")
UNION ALL
SELECT _d."id", _d."v", -1 AS _penstock_seq, CAST('1111' AS varchar(4)) AS _penstock_has
FROM "penstock"."cleared_e43541f3ac7b_deleted" _d, (
SELECT DISTINCT _s."id" FROM (
SELECT * FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM penstock_late _l WHERE _l._penstock_seq = _s._penstock_seq)
) _s
) _s
WHERE _d."id" = _s."id" AND _d."id" BETWEEN '1' AND '1'
) _s
) _s
WHERE _penstock_seq >= 0
  AND _penstock_has LIKE '%1%';

UPDATE "test"."cleared" AS _t
SET "x" = CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN _s."x" ELSE _t."x" END,
  "y" = CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN _s."y" ELSE _t."y" END,
  "o" = CASE WHEN SUBSTRING(_s."_penstock_has", 3, 1) = '1' THEN _s."o" ELSE _t."o" END,
  "p" = CASE WHEN SUBSTRING(_s."_penstock_has", 4, 1) = '1' THEN _s."p" ELSE _t."p" END
FROM (
SELECT * FROM (
SELECT "id",
  _penstock_place,
  _penstock_count,
  CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 3, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 4, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END AS _penstock_has,
  CASE WHEN MAX(CASE WHEN "x" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("x" IGNORE NULLS) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "x",
  CASE WHEN MAX(CASE WHEN "y" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE(CAST("y" AS integer) IGNORE NULLS) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = 1 END AS "y",
  CASE WHEN MAX(CASE WHEN "o" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 3, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("o" IGNORE NULLS) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "o",
  CASE WHEN MAX(CASE WHEN "p" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 4, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("p" IGNORE NULLS) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "p"
FROM (
SELECT _s."id",
  _f._penstock_has,
  ROW_NUMBER() OVER (PARTITION BY _s."id" ORDER BY _s."v", _s."_penstock_seq") AS _penstock_place, COUNT(*) OVER (PARTITION BY _s."id") AS _penstock_count,
  CASE WHEN SUBSTRING(_f."_penstock_has", 1, 1) = '1' THEN CAST(NULL AS varchar(256)) END AS "x",
  CASE WHEN SUBSTRING(_f."_penstock_has", 2, 1) = '1' THEN CAST(NULL AS boolean) END AS "y",
  CASE WHEN SUBSTRING(_f."_penstock_has", 3, 1) = '1' THEN CAST(NULL AS super) END AS "o",
  CASE WHEN SUBSTRING(_f."_penstock_has", 4, 1) = '1' THEN CAST(NULL AS super) END AS "p"
FROM penstock_staging _s, penstock_fills _f
WHERE _f._penstock_seq = _s._penstock_seq
) _s
) _s
WHERE _penstock_place = _penstock_count
) _s
WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '1'
  AND EXISTS (SELECT 1 FROM "penstock"."cleared_e43541f3ac7b_patches" _n WHERE _n."id" = _t."id" AND _n."v" = _t."v");

