INSERT INTO "test"."t_history" ("id", "v", "x", "y", "o", "p", "_penstock_order", valid_from)
SELECT _t."id", _t."v", _t."x", _t."y", _t."o", _t."p", _t."_penstock_order", CASE WHEN _t."_penstock_order" < '2' THEN CAST(SPLIT_PART(_t."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_t."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END
FROM "test"."t" _t;

UPDATE "test"."t" AS _t
SET "v" = _s."v",
  "x" = CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN _s."x" ELSE _t."x" END,
  "o" = CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN _s."o" ELSE _t."o" END,
  "_penstock_order" = _s."_penstock_order"
FROM penstock_winners _s
WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3'
  AND NOT _s."_penstock_delete"
  AND NOT COALESCE(_t."_penstock_order" > _s."_penstock_order", FALSE);

INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "_penstock_order", _penstock_fields)
SELECT _s."id", _s."_penstock_order", CASE WHEN _s._penstock_delete THEN CAST('11111' AS varchar(5)) ELSE CAST('1' || CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN '1' ELSE '0' END || '0' || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN '1' ELSE '0' END || '0' AS varchar(5)) END
FROM (
SELECT * FROM penstock_staging _s
WHERE NOT _s."_penstock_delete" AND (TRUE)
UNION ALL
SELECT * FROM penstock_staging _s
WHERE NOT COALESCE(NOT _s."_penstock_delete" AND (TRUE), FALSE)
  AND EXISTS (SELECT 1 FROM penstock_shared _o WHERE _o."id" = _s."id" AND _o._penstock_partial = 1)
) _s
WHERE NOT _s."_penstock_delete";

CREATE TEMP TABLE penstock_spliced ("id" bigint, "v" bigint, "x" varchar(256), "y" boolean, "o" super, "p" super, "_penstock_order" varchar(2048), "valid_from" timestamptz, "valid_to" timestamptz) DISTSTYLE KEY DISTKEY ("id");

INSERT INTO penstock_spliced ("id", "v", "x", "y", "o", "p", "_penstock_order", "valid_from", "valid_to")
SELECT _s."id" AS "id", _s."v" AS "v", _s."x" AS "x", _s."y" AS "y", _s."o" AS "o", _s."p" AS "p", _s."_penstock_order" AS "_penstock_order", _s.valid_from, _s.valid_to
FROM (
SELECT _s.*, LEAD(_s.valid_from) OVER (PARTITION BY _s."id" ORDER BY _s."_penstock_order" NULLS FIRST, _s."_penstock_seq") AS valid_to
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
  CASE WHEN MAX(CASE WHEN "y" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 3, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE(CAST("y" AS integer) IGNORE NULLS) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = 1 END AS "y",
  CASE WHEN MAX(CASE WHEN "o" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("o" IGNORE NULLS) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "o",
  CASE WHEN MAX(CASE WHEN "p" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 3, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("p" IGNORE NULLS) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "p",
  "_penstock_order"
FROM (
SELECT _s.*, COALESCE(LEAD(_s."_penstock_order") OVER (PARTITION BY _s."id" ORDER BY _penstock_place) = _s."_penstock_order", FALSE) AS _penstock_replaced
FROM (
SELECT _s.*, ROW_NUMBER() OVER (PARTITION BY _s."id" ORDER BY _s."_penstock_order" NULLS FIRST, _s."_penstock_seq") AS _penstock_place,
  SUM(CASE WHEN _s._penstock_delete THEN 1 ELSE 0 END) OVER (PARTITION BY _s."id" ORDER BY _s."_penstock_order" NULLS FIRST, _s."_penstock_seq" ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _penstock_life
FROM (
SELECT _h."id", _h."v", _h."x", _h."y", _h."o", _h."p", _h."_penstock_order",
  _h.valid_from AS valid_from, -1 AS _penstock_seq, FALSE AS _penstock_delete, CAST('111' AS varchar(3)) AS _penstock_has
FROM "test"."t_history" _h, (SELECT _s."id", MIN(CASE WHEN _s."_penstock_order" < '2' THEN CAST(SPLIT_PART(_s."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_s."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END) AS _penstock_since FROM penstock_staging _s GROUP BY _s."id") _s
WHERE _h."id" = _s."id" AND _h."id" BETWEEN '1' AND '3'
  AND (_h."valid_to" IS NULL OR _h."valid_to" >= _s._penstock_since)
UNION ALL
SELECT _s."id", _s."v", _s."x", CAST(NULL AS boolean) AS "y", _s."o", CAST(NULL AS super) AS "p", _s."_penstock_order",
  CASE WHEN _s."_penstock_order" < '2' THEN CAST(SPLIT_PART(_s."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_s."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END AS valid_from, _s."_penstock_seq" AS _penstock_seq, _s."_penstock_delete" AS _penstock_delete, CAST(_s."_penstock_has" || '0' AS varchar(3)) AS _penstock_has
FROM penstock_staging _s
UNION ALL
SELECT _d."id", CAST(NULL AS bigint) AS "v", CAST(NULL AS varchar(256)) AS "x", CAST(NULL AS boolean) AS "y", CAST(NULL AS super) AS "o", CAST(NULL AS super) AS "p", _d."_penstock_order",
  CASE WHEN _d."_penstock_order" < '2' THEN CAST(SPLIT_PART(_d."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_d."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END AS valid_from, -2 AS _penstock_seq, TRUE AS _penstock_delete, CAST('000' AS varchar(3)) AS _penstock_has
FROM "penstock"."t_59053f4e81f9_deleted" _d, (SELECT _s."id", MIN(CASE WHEN _s."_penstock_order" < '2' THEN CAST(SPLIT_PART(_s."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_s."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END) AS _penstock_since FROM penstock_staging _s GROUP BY _s."id") _s
WHERE _d."id" = _s."id" AND _d."id" BETWEEN '1' AND '3'
  AND CASE WHEN _d."_penstock_order" < '2' THEN CAST(SPLIT_PART(_d."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_d."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END >= _s._penstock_since
) _s
) _s
) _s
) _s
WHERE NOT _s._penstock_replaced
) _s
WHERE NOT _s._penstock_delete;

DELETE FROM "test"."t_history"
USING (SELECT _s."id", MIN(CASE WHEN _s."_penstock_order" < '2' THEN CAST(SPLIT_PART(_s."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_s."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END) AS _penstock_since FROM penstock_staging _s GROUP BY _s."id") _s
WHERE "test"."t_history"."id" = _s."id" AND "test"."t_history"."id" BETWEEN '1' AND '3'
  AND ("test"."t_history"."valid_to" IS NULL OR "test"."t_history"."valid_to" >= _s._penstock_since);

DELETE FROM "penstock"."t_59053f4e81f9_patches"
USING penstock_staging _s
WHERE "penstock"."t_59053f4e81f9_patches"."id" = _s."id" AND "penstock"."t_59053f4e81f9_patches"."id" BETWEEN '1' AND '3'
  AND "penstock"."t_59053f4e81f9_patches"."id" = _s."id" AND "penstock"."t_59053f4e81f9_patches"."_penstock_order" = _s."_penstock_order"
  AND CASE WHEN _s._penstock_delete THEN CAST('11111' AS varchar(5)) ELSE CAST('1' || CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN '1' ELSE '0' END || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN '1' ELSE '0' END || '0' || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN '1' ELSE '0' END AS varchar(5)) END LIKE REPLACE("penstock"."t_59053f4e81f9_patches"._penstock_fields, '0', '_') || '%';

DROP TABLE penstock_staging, penstock_shared, penstock_late, penstock_spliced;

INSERT INTO penstock_spliced ("id", "v", "x", "y", "o", "p", "_penstock_order", "valid_from", "valid_to")
SELECT _s."id" AS "id", _s."v" AS "v", _s."x" AS "x", _s."y" AS "y", _s."o" AS "o", _s."p" AS "p", _s."_penstock_order" AS "_penstock_order", _s.valid_from, _s.valid_to
FROM (
SELECT _s.*, LEAD(_s.valid_from) OVER (PARTITION BY _s."id" ORDER BY _s."_penstock_order" NULLS FIRST, _s."_penstock_seq") AS valid_to
FROM (
SELECT _s.*, COALESCE(LEAD(_s."_penstock_order") OVER (PARTITION BY _s."id" ORDER BY _penstock_place) = _s."_penstock_order", FALSE) AS _penstock_replaced
FROM (
SELECT _s.*, ROW_NUMBER() OVER (PARTITION BY _s."id" ORDER BY _s."_penstock_order" NULLS FIRST, _s."_penstock_seq") AS _penstock_place,
  SUM(CASE WHEN _s._penstock_delete THEN 1 ELSE 0 END) OVER (PARTITION BY _s."id" ORDER BY _s."_penstock_order" NULLS FIRST, _s."_penstock_seq" ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _penstock_life
FROM (
SELECT _h."id", _h."v", _h."x", _h."y", _h."o", _h."p", _h."_penstock_order",
  _h.valid_from AS valid_from, -1 AS _penstock_seq, FALSE AS _penstock_delete, CAST('1' AS varchar(1)) AS _penstock_has
FROM "test"."t_history" _h, (SELECT _s."id", MIN(CASE WHEN _s."_penstock_order" < '2' THEN CAST(SPLIT_PART(_s."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_s."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END) AS _penstock_since FROM penstock_staging _s GROUP BY _s."id") _s
WHERE _h."id" = _s."id" AND _h."id" BETWEEN '1' AND '3'
  AND (_h."valid_to" IS NULL OR _h."valid_to" >= _s._penstock_since)
UNION ALL
SELECT _s."id", _s."v", _s."x", _s."y", _s."o", _s."p", _s."_penstock_order",
  CASE WHEN _s."_penstock_order" < '2' THEN CAST(SPLIT_PART(_s."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_s."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END AS valid_from, _s."_penstock_seq" AS _penstock_seq, FALSE AS _penstock_delete, CAST('0' AS varchar(1)) AS _penstock_has
FROM penstock_staging _s
UNION ALL
SELECT _d."id", CAST(NULL AS bigint) AS "v", CAST(NULL AS varchar(256)) AS "x", CAST(NULL AS boolean) AS "y", CAST(NULL AS super) AS "o", CAST(NULL AS super) AS "p", _d."_penstock_order",
  CASE WHEN _d."_penstock_order" < '2' THEN CAST(SPLIT_PART(_d."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_d."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END AS valid_from, -2 AS _penstock_seq, TRUE AS _penstock_delete, CAST('0' AS varchar(1)) AS _penstock_has
FROM "penstock"."t_59053f4e81f9_deleted" _d, (SELECT _s."id", MIN(CASE WHEN _s."_penstock_order" < '2' THEN CAST(SPLIT_PART(_s."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_s."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END) AS _penstock_since FROM penstock_staging _s GROUP BY _s."id") _s
WHERE _d."id" = _s."id" AND _d."id" BETWEEN '1' AND '3'
  AND CASE WHEN _d."_penstock_order" < '2' THEN CAST(SPLIT_PART(_d."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_d."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END >= _s._penstock_since
) _s
) _s
) _s
WHERE NOT _s._penstock_replaced
) _s
WHERE NOT _s._penstock_delete;

