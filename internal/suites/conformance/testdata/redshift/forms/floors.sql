INSERT INTO penstock_gone
SELECT _t."id"
FROM "test"."t0" _t
WHERE NOT COALESCE(_t."_penstock_order" >= 'ORDER', FALSE);

INSERT INTO penstock_staging ("id", "_penstock_order", "_penstock_seq", "_penstock_delete")
SELECT _s."id", _s."_penstock_order", ROW_NUMBER() OVER (ORDER BY _s."id", _s."_penstock_order"), TRUE
FROM (
SELECT DISTINCT _t."id", CAST(CASE WHEN COALESCE(_t."_penstock_order", '') < 'ORDER' THEN 'ORDER' END AS varchar(2048)) AS _penstock_order
FROM "test"."t0_history" _t
) _s
WHERE _s."_penstock_order" IN ('ORDER')
  AND NOT EXISTS (SELECT 1 FROM "test"."t0" _t WHERE _t."id" = _s."id" AND NOT COALESCE(_t."_penstock_order" >= _s."_penstock_order", FALSE));

INSERT INTO penstock_spliced ("id", "s", "p", "_penstock_order", "valid_from", "valid_to")
SELECT _s."id" AS "id", _s."s" AS "s", _s."p" AS "p", _s."_penstock_order" AS "_penstock_order", _s.valid_from, _s.valid_to
FROM (
SELECT _s.*, LEAD(_s.valid_from) OVER (PARTITION BY _s."id" ORDER BY _s."_penstock_order" NULLS FIRST, _s."_penstock_seq") AS valid_to
FROM (
SELECT valid_from,
  _penstock_seq,
  _penstock_delete,
  _penstock_replaced,
  _penstock_life,
  CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END AS _penstock_has,
  "id",
  CASE WHEN MAX(CASE WHEN "s" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("s" IGNORE NULLS) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "s",
  CASE WHEN MAX(CASE WHEN "p" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("p" IGNORE NULLS) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "p",
  "_penstock_order"
FROM (
SELECT _s.*, COALESCE(LEAD(_s."_penstock_order") OVER (PARTITION BY _s."id" ORDER BY _penstock_place) = _s."_penstock_order", FALSE) AS _penstock_replaced
FROM (
SELECT _s.*, ROW_NUMBER() OVER (PARTITION BY _s."id" ORDER BY _s."_penstock_order" NULLS FIRST, _s."_penstock_seq") AS _penstock_place,
  SUM(CASE WHEN _s._penstock_delete THEN 1 ELSE 0 END) OVER (PARTITION BY _s."id" ORDER BY _s."_penstock_order" NULLS FIRST, _s."_penstock_seq" ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _penstock_life
FROM (
SELECT _h."id", _h."s", _h."p", _h."_penstock_order",
  _h.valid_from AS valid_from, -1 AS _penstock_seq, FALSE AS _penstock_delete, CAST('1' AS varchar(1)) AS _penstock_has
FROM "test"."t0_history" _h, (SELECT _s."id", MIN(CASE WHEN _s."_penstock_order" < '2' THEN CAST(SPLIT_PART(_s."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_s."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END) AS _penstock_since FROM penstock_staging _s GROUP BY _s."id") _s
WHERE _h."id" = _s."id"
  AND (_h."valid_to" IS NULL OR _h."valid_to" >= _s._penstock_since)
UNION ALL
SELECT _s."id", CAST(NULL AS varchar(256)) AS "s", CAST(NULL AS super) AS "p", _s."_penstock_order",
  CASE WHEN _s."_penstock_order" < '2' THEN CAST(SPLIT_PART(_s."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_s."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END AS valid_from, _s."_penstock_seq" AS _penstock_seq, _s."_penstock_delete" AS _penstock_delete, CAST('0' AS varchar(1)) AS _penstock_has
FROM penstock_staging _s
UNION ALL
SELECT _d."id", CAST(NULL AS varchar(256)) AS "s", CAST(NULL AS super) AS "p", _d."_penstock_order",
  CASE WHEN _d."_penstock_order" < '2' THEN CAST(SPLIT_PART(_d."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_d."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END AS valid_from, -2 AS _penstock_seq, TRUE AS _penstock_delete, CAST('0' AS varchar(1)) AS _penstock_has
FROM "penstock"."t0_e082368ee815_deleted" _d, (SELECT _s."id", MIN(CASE WHEN _s."_penstock_order" < '2' THEN CAST(SPLIT_PART(_s."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_s."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END) AS _penstock_since FROM penstock_staging _s GROUP BY _s."id") _s
WHERE _d."id" = _s."id"
  AND CASE WHEN _d."_penstock_order" < '2' THEN CAST(SPLIT_PART(_d."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_d."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END >= _s._penstock_since
) _s
) _s
) _s
) _s
WHERE NOT _s._penstock_replaced
) _s
WHERE NOT _s._penstock_delete;

DELETE FROM "test"."t0_history"
USING (SELECT _s."id", MIN(CASE WHEN _s."_penstock_order" < '2' THEN CAST(SPLIT_PART(_s."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_s."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END) AS _penstock_since FROM penstock_staging _s GROUP BY _s."id") _s
WHERE "test"."t0_history"."id" = _s."id"
  AND ("test"."t0_history"."valid_to" IS NULL OR "test"."t0_history"."valid_to" >= _s._penstock_since);

INSERT INTO "penstock"."t0_e082368ee815_deleted" ("id", "_penstock_order")
SELECT _s."id", _s."_penstock_order"
FROM (
SELECT DISTINCT _t."id", CAST(CASE WHEN COALESCE(_t."_penstock_order", '') < 'ORDER' THEN 'ORDER' END AS varchar(2048)) AS _penstock_order
FROM penstock_staging _t
WHERE _t."_penstock_order" < 'ORDER'
) _s
WHERE NOT EXISTS (SELECT 1 FROM "penstock"."t0_e082368ee815_deleted" _d WHERE _d."id" = _s."id" AND _d."_penstock_order" = _s."_penstock_order");

INSERT INTO penstock_spliced ("id", "s", "p", "_penstock_order", "valid_from", "valid_to")
SELECT _s."id" AS "id", _s."s" AS "s", _s."p" AS "p", _s."_penstock_order" AS "_penstock_order", _s.valid_from, _s.valid_to
FROM (
SELECT _s.*, LEAD(_s.valid_from) OVER (PARTITION BY _s."id" ORDER BY _s."_penstock_order" NULLS FIRST, _s."_penstock_seq") AS valid_to
FROM (
SELECT valid_from,
  _penstock_seq,
  _penstock_delete,
  _penstock_replaced,
  _penstock_life,
  CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END AS _penstock_has,
  "id",
  CASE WHEN MAX(CASE WHEN "s" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("s" IGNORE NULLS) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "s",
  "p",
  "_penstock_order"
FROM (
SELECT _s.*, COALESCE(LEAD(_s."_penstock_order") OVER (PARTITION BY _s."id" ORDER BY _penstock_place) = _s."_penstock_order", FALSE) AS _penstock_replaced
FROM (
SELECT _s.*, ROW_NUMBER() OVER (PARTITION BY _s."id" ORDER BY _s."_penstock_order" NULLS FIRST, _s."_penstock_seq") AS _penstock_place,
  SUM(CASE WHEN _s._penstock_delete THEN 1 ELSE 0 END) OVER (PARTITION BY _s."id" ORDER BY _s."_penstock_order" NULLS FIRST, _s."_penstock_seq" ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _penstock_life
FROM (
SELECT _h."id", _h."s", _h."p", _h."_penstock_order",
  _h.valid_from AS valid_from, -1 AS _penstock_seq, FALSE AS _penstock_delete, CAST('1' AS varchar(1)) AS _penstock_has
FROM "test"."t0_history" _h, (SELECT _s."id", MIN(CASE WHEN _s."_penstock_order" < '2' THEN CAST(SPLIT_PART(_s."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_s."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END) AS _penstock_since FROM penstock_staging _s GROUP BY _s."id") _s
WHERE _h."id" = _s."id" AND _h."id" BETWEEN '2' AND '2'
  AND (_h."valid_to" IS NULL OR _h."valid_to" >= _s._penstock_since)
UNION ALL
SELECT _s."id", CAST(NULL AS varchar(256)) AS "s", _s."p", _s."_penstock_order",
  CASE WHEN _s."_penstock_order" < '2' THEN CAST(SPLIT_PART(_s."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_s."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END AS valid_from, _s."_penstock_seq" AS _penstock_seq, FALSE AS _penstock_delete, CAST('0' AS varchar(1)) AS _penstock_has
FROM penstock_staging _s
UNION ALL
SELECT _d."id", CAST(NULL AS varchar(256)) AS "s", CAST(NULL AS super) AS "p", _d."_penstock_order",
  CASE WHEN _d."_penstock_order" < '2' THEN CAST(SPLIT_PART(_d."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_d."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END AS valid_from, -2 AS _penstock_seq, TRUE AS _penstock_delete, CAST('0' AS varchar(1)) AS _penstock_has
FROM "penstock"."t0_e082368ee815_deleted" _d, (SELECT _s."id", MIN(CASE WHEN _s."_penstock_order" < '2' THEN CAST(SPLIT_PART(_s."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_s."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END) AS _penstock_since FROM penstock_staging _s GROUP BY _s."id") _s
WHERE _d."id" = _s."id" AND _d."id" BETWEEN '2' AND '2'
  AND CASE WHEN _d."_penstock_order" < '2' THEN CAST(SPLIT_PART(_d."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_d."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END >= _s._penstock_since
) _s
) _s
) _s
) _s
WHERE NOT _s._penstock_replaced
) _s
WHERE NOT _s._penstock_delete;

UPDATE "test"."t0" AS _t
SET "s" = CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN _t."s" ELSE NULL END,
  "p" = CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN _t."p" ELSE NULL END
FROM (
SELECT "id", CAST(CASE WHEN MAX(CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN 1 ELSE 0 END) = 1 THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN 1 ELSE 0 END) = 1 THEN '1' ELSE '0' END AS varchar(2)) AS _penstock_has FROM (
SELECT "id", CAST(RPAD(_n._penstock_fields, 2, '0') AS varchar(2)) AS _penstock_has FROM "penstock"."t0_e082368ee815_patches" _n
WHERE _penstock_order >= 'ORDER'
) _s GROUP BY "id"
) _s
WHERE _t."id" = _s."id"
  AND _s._penstock_has LIKE '%0%'
  AND EXISTS (SELECT 1 FROM "penstock"."t0_e082368ee815_patches" _n WHERE _n."id" = _t."id" AND _n."_penstock_order" = _t."_penstock_order");

INSERT INTO penstock_staging ("id", "_penstock_order", "_penstock_seq", "_penstock_delete")
SELECT _s."id", _s."_penstock_order", ROW_NUMBER() OVER (ORDER BY _s."id", _s."_penstock_order"), TRUE
FROM (
SELECT DISTINCT _t."id", CAST(CASE WHEN COALESCE(_t."_penstock_order", '') < 'ORDER' THEN 'ORDER' WHEN COALESCE(_t."_penstock_order", '') < 'ORDER' THEN 'ORDER' END AS varchar(2048)) AS _penstock_order
FROM "test"."t0_history" _t
) _s
WHERE _s."_penstock_order" IN ('ORDER')
  AND NOT EXISTS (SELECT 1 FROM "test"."t0" _t WHERE _t."id" = _s."id" AND NOT COALESCE(_t."_penstock_order" >= _s."_penstock_order", FALSE));

INSERT INTO penstock_late
SELECT _s._penstock_seq FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM "test"."t0" _t WHERE _t."id" = _s."id" AND _t."_penstock_order" >= (SELECT "_penstock_order" FROM penstock_staging ORDER BY 1 LIMIT 1) AND _t."_penstock_order" > _s."_penstock_order")
UNION ALL
SELECT _s._penstock_seq FROM penstock_staging _s
WHERE NOT EXISTS (SELECT 1 FROM "test"."t0" _t WHERE _t."id" = _s."id" AND _t."_penstock_order" > _s."_penstock_order")
  AND EXISTS (SELECT 1 FROM "penstock"."t0_e082368ee815_deleted" _d WHERE _d."id" = _s."id" AND _d."_penstock_order" > _s."_penstock_order");

INSERT INTO penstock_spliced ("id", "s", "p", "_penstock_order", "valid_from", "valid_to")
SELECT _s."id" AS "id", CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN _s."s" ELSE CASE WHEN _h."id" IS NOT NULL AND _s._penstock_life = 0 THEN _h."s" ELSE NULL END END AS "s", CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN _s."p" ELSE CASE WHEN _h."id" IS NOT NULL AND _s._penstock_life = 0 THEN _h."p" ELSE NULL END END AS "p", _s."_penstock_order" AS "_penstock_order", _s.valid_from, _s.valid_to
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
  CASE WHEN MAX(CASE WHEN "s" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("s" IGNORE NULLS) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "s",
  CASE WHEN MAX(CASE WHEN "p" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("p" IGNORE NULLS) OVER (PARTITION BY "id", _penstock_life ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "p",
  "_penstock_order"
FROM (
SELECT _s.*, COALESCE(LEAD(_s."_penstock_order") OVER (PARTITION BY _s."id" ORDER BY _penstock_place) = _s."_penstock_order", FALSE) AS _penstock_replaced
FROM (
SELECT _s.*, ROW_NUMBER() OVER (PARTITION BY _s."id" ORDER BY _s."_penstock_order" NULLS FIRST, _s."_penstock_seq") AS _penstock_place,
  SUM(CASE WHEN _s._penstock_delete THEN 1 ELSE 0 END) OVER (PARTITION BY _s."id" ORDER BY _s."_penstock_order" NULLS FIRST, _s."_penstock_seq" ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _penstock_life
FROM (
SELECT _h."id", _h."s", _h."p", _h."_penstock_order",
  _h.valid_from AS valid_from, -1 AS _penstock_seq, FALSE AS _penstock_delete, CAST(_h._penstock_has AS varchar(3)) AS _penstock_has
FROM (
SELECT valid_from, valid_to, _penstock_has,
  "id",
  CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN "s" END AS "s",
  CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN "p" END AS "p",
  "_penstock_order"
FROM (
SELECT _h.*, CASE WHEN _n._penstock_fields IS NULL OR _h.valid_from < _s._penstock_since THEN CAST('11' AS varchar(2)) ELSE CAST(RPAD(_n._penstock_fields, 2, '0') AS varchar(2)) END || '1' AS _penstock_has
FROM "test"."t0_history" _h
JOIN (SELECT _s."id", MIN(CASE WHEN _s."_penstock_order" < '2' THEN CAST(SPLIT_PART(_s."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_s."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END) AS _penstock_since FROM penstock_staging _s GROUP BY _s."id") _s ON _h."id" = _s."id"
LEFT JOIN "penstock"."t0_e082368ee815_patches" _n ON _n."id" = _h."id" AND _n."_penstock_order" = _h."_penstock_order"
WHERE (_h."valid_to" IS NULL OR _h."valid_to" >= _s._penstock_since)
) _h
) _h
UNION ALL
SELECT _s."id", CAST(NULL AS varchar(256)) AS "s", CAST(NULL AS super) AS "p", _s."_penstock_order",
  CASE WHEN _s."_penstock_order" < '2' THEN CAST(SPLIT_PART(_s."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_s."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END AS valid_from, _s."_penstock_seq" AS _penstock_seq, _s."_penstock_delete" AS _penstock_delete, CAST(CASE WHEN _s._penstock_delete THEN CAST('00' AS varchar(2)) ELSE CAST('00' AS varchar(2)) END || '0' AS varchar(3)) AS _penstock_has
FROM penstock_staging _s
UNION ALL
SELECT _d."id", CAST(NULL AS varchar(256)) AS "s", CAST(NULL AS super) AS "p", _d."_penstock_order",
  CASE WHEN _d."_penstock_order" < '2' THEN CAST(SPLIT_PART(_d."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_d."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END AS valid_from, -2 AS _penstock_seq, TRUE AS _penstock_delete, CAST('000' AS varchar(3)) AS _penstock_has
FROM "penstock"."t0_e082368ee815_deleted" _d, (SELECT _s."id", MIN(CASE WHEN _s."_penstock_order" < '2' THEN CAST(SPLIT_PART(_s."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_s."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END) AS _penstock_since FROM penstock_staging _s GROUP BY _s."id") _s
WHERE _d."id" = _s."id"
  AND CASE WHEN _d."_penstock_order" < '2' THEN CAST(SPLIT_PART(_d."_penstock_order", '|', 2) || '+00' AS timestamptz)
  ELSE CAST('1970-01-01 00:00:00+00' AS timestamptz) + CAST(REPLACE(SUBSTRING(SPLIT_PART(_d."_penstock_order", '|', 2), 1, 16), 'z', '0') AS bigint) * INTERVAL '0.000001 seconds' END >= _s._penstock_since
) _s
) _s
) _s
) _s
WHERE NOT _s._penstock_replaced
) _s
LEFT JOIN "test"."t0_history" _h ON _h."id" = _s."id" AND _h."_penstock_order" = _s."_penstock_order"
WHERE NOT _s._penstock_delete;

DELETE FROM "test"."t1_items"
USING "penstock"."t1_items_92db1b41c282_deleted" _s, "test"."t1" _t
WHERE "test"."t1_items"."_parent_id" = _s."id"
  AND _t."id" = _s."id"
  AND _s."_penstock_order" < 'ORDER'
  AND _t."_penstock_order" >= 'ORDER';

SELECT COUNT(*) FROM "test"."t2" _t
WHERE NOT COALESCE(_t."_penstock_deleted", FALSE);

UPDATE "test"."t2" AS _t
SET "_penstock_deleted" = TRUE
FROM penstock_gone _s
WHERE NOT COALESCE(_t."_penstock_deleted", FALSE)
  AND _t."id" = _s."id";

INSERT INTO "penstock"."t2_4e5721e5355b_patches" ("id", "_penstock_order", _penstock_fields)
SELECT _t."id", _t."_penstock_order", CAST('11' AS varchar(2))
FROM (
SELECT * FROM (
SELECT _d.*, ROW_NUMBER() OVER (PARTITION BY _d."id" ORDER BY _d."_penstock_order" DESC NULLS LAST) AS _penstock_place
FROM "penstock"."t2_4e5721e5355b_deleted" _d
WHERE EXISTS (SELECT 1 FROM penstock_staging _s WHERE _d."id" = _s."id" AND _d."id" BETWEEN '3' AND '3')
) _s
WHERE _penstock_place = 1
  AND _s."_penstock_order" IS NOT NULL
  AND EXISTS (SELECT 1 FROM "test"."t2" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '3' AND '3' AND NOT COALESCE(_t."_penstock_order" > _s."_penstock_order", FALSE) AND NOT COALESCE(_t."_penstock_order" = _s."_penstock_order", FALSE))
) _s, "test"."t2" _t
WHERE _t."id" = _s."id" AND _t."id" BETWEEN '3' AND '3'
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t2_4e5721e5355b_patches" _n WHERE _n."id" = _t."id" AND _n."_penstock_order" = _t."_penstock_order");

INSERT INTO "penstock"."t2_4e5721e5355b_patches" ("id", "_penstock_order", _penstock_fields)
SELECT _s."id", _s."_penstock_order", CAST('00' AS varchar(2))
FROM (
SELECT * FROM (
SELECT _d.*, ROW_NUMBER() OVER (PARTITION BY _d."id" ORDER BY _d."_penstock_order" DESC NULLS LAST) AS _penstock_place
FROM "penstock"."t2_4e5721e5355b_deleted" _d
WHERE EXISTS (SELECT 1 FROM penstock_staging _s WHERE _d."id" = _s."id" AND _d."id" BETWEEN '3' AND '3')
) _s
WHERE _penstock_place = 1
  AND _s."_penstock_order" IS NOT NULL
  AND EXISTS (SELECT 1 FROM "test"."t2" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '3' AND '3' AND NOT COALESCE(_t."_penstock_order" > _s."_penstock_order", FALSE) AND NOT COALESCE(_t."_penstock_order" = _s."_penstock_order", FALSE))
) _s
WHERE NOT EXISTS (SELECT 1 FROM "penstock"."t2_4e5721e5355b_patches" _n WHERE _n."id" = _s."id" AND _n."_penstock_order" = _s."_penstock_order");

UPDATE "test"."t2" AS _t
SET "_penstock_deleted" = TRUE,
  "_penstock_order" = _s."_penstock_order"
FROM (
SELECT * FROM (
SELECT _d.*, ROW_NUMBER() OVER (PARTITION BY _d."id" ORDER BY _d."_penstock_order" DESC NULLS LAST) AS _penstock_place
FROM "penstock"."t2_4e5721e5355b_deleted" _d
WHERE EXISTS (SELECT 1 FROM penstock_staging _s WHERE _d."id" = _s."id" AND _d."id" BETWEEN '3' AND '3')
) _s
WHERE _penstock_place = 1
  AND _s."_penstock_order" IS NOT NULL
  AND EXISTS (SELECT 1 FROM "test"."t2" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '3' AND '3' AND NOT COALESCE(_t."_penstock_order" > _s."_penstock_order", FALSE) AND NOT COALESCE(_t."_penstock_order" = _s."_penstock_order", FALSE))
) _s
WHERE _t."id" = _s."id" AND _t."id" BETWEEN '3' AND '3'
  AND NOT COALESCE(_t."_penstock_order" > _s."_penstock_order", FALSE);

DROP TABLE penstock_staging, penstock_winners, penstock_spliced;

SELECT url FROM "penstock"."t_59053f4e81f9_ledger" WHERE "number" >= 0;

SELECT COUNT(*), COUNT(CASE WHEN "_penstock_order" >= '2|1772352000000000' THEN 1 END) FROM "test"."t";

SELECT 1 FROM "penstock"."t_59053f4e81f9_ledger" WHERE "number" = 3 AND batch = 'BATCH' LIMIT 1;

