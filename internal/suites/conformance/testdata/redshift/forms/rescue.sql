CREATE TABLE "test"."t" (
  "id" bigint,
  "v" bigint,
  "a" smallint,
  "b" smallint,
  "_rescued" super,
  PRIMARY KEY ("id")
) DISTSTYLE KEY DISTKEY ("id");

CREATE TEMP TABLE penstock_spliced ("id" bigint, "v" bigint, "a" smallint, "b" smallint, "_rescued" super, "valid_from" bigint, "valid_to" bigint) DISTSTYLE KEY DISTKEY ("id");

INSERT INTO penstock_spliced ("id", "v", "a", "b", "_rescued", "valid_from", "valid_to")
SELECT _s."id" AS "id", _s."v" AS "v", _s."a" AS "a", _s."b" AS "b", _s."_rescued" AS "_rescued", _s.valid_from, _s.valid_to
FROM (
SELECT _s.*, LEAD(_s.valid_from) OVER (PARTITION BY _s."id" ORDER BY _s."v" NULLS FIRST, _s."_penstock_seq") AS valid_to
FROM (
SELECT valid_from,
  _penstock_seq,
  _penstock_delete,
  _penstock_replaced,
  CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END AS _penstock_has,
  "id",
  "v",
  "a",
  "b",
  JSON_PARSE('{' || SUBSTRING(NULLIF(COALESCE(',"a":' || _penstock_rescued_1, ''), '') FROM 2) || '}') AS "_rescued"
FROM (
SELECT _s.*,
  NULLIF(JSON_SERIALIZE(_s."_rescued"."a"), 'null') AS _penstock_rescued_1
FROM (
SELECT _s.*, COALESCE(LEAD(_s."v") OVER (PARTITION BY _s."id" ORDER BY _penstock_place) = _s."v", FALSE) AS _penstock_replaced
FROM (
SELECT _s.*, ROW_NUMBER() OVER (PARTITION BY _s."id" ORDER BY _s."v" NULLS FIRST, _s."_penstock_seq") AS _penstock_place
FROM (
SELECT _h."id", _h."v", _h."a", _h."b", _h."_rescued",
  _h.valid_from AS valid_from, -1 AS _penstock_seq, FALSE AS _penstock_delete, CAST('1' AS varchar(1)) AS _penstock_has
FROM "test"."t_history" _h, (SELECT _s."id", MIN(_s."v") AS _penstock_since FROM penstock_staging _s GROUP BY _s."id") _s
WHERE _h."id" = _s."id" AND _h."id" BETWEEN '1' AND '1'
  AND (_h."valid_to" IS NULL OR _h."valid_to" >= _s._penstock_since)
UNION ALL
SELECT _s."id", _s."v", _s."a", _s."b", _s."_rescued",
  _s."v" AS valid_from, _s."_penstock_seq" AS _penstock_seq, FALSE AS _penstock_delete, CAST('0' AS varchar(1)) AS _penstock_has
FROM penstock_staging _s
) _s
) _s
) _s
) _s
) _s
WHERE NOT _s._penstock_replaced
) _s
WHERE NOT _s._penstock_delete;

INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "v", _penstock_fields)
SELECT _t."id", _t."v", CAST('11' AS varchar(2))
FROM "test"."t_history" _t
WHERE EXISTS (SELECT 1 FROM penstock_staging _s WHERE _t."id" = _s."id" AND _t."v" = _s."v" AND (TRUE))
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_patches" _n WHERE _n."id" = _t."id" AND _n."v" = _t."v");

INSERT INTO penstock_winners ("id", "v", "b", "_rescued", "_penstock_seq", "_penstock_has")
SELECT _s."id", _s."v", _s."b", _s."_rescued", _s."_penstock_seq", _s."_penstock_has"
FROM penstock_staging _s
WHERE NOT EXISTS (SELECT 1 FROM penstock_shared _o WHERE _o."id" = _s."id")
UNION ALL
SELECT "id", "v", "b", "_rescued", "_penstock_seq", "_penstock_has"
FROM (
SELECT _penstock_place,
  _penstock_count,
  "id",
  "v",
  CASE WHEN MAX(CASE WHEN "b" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("b" IGNORE NULLS) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "b",
  JSON_PARSE('{' || SUBSTRING(NULLIF(COALESCE(',"a":' || _penstock_rescued_1, '')
    || COALESCE(',"b":' || CASE WHEN MAX(CASE WHEN "_penstock_rescued_2" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("_penstock_rescued_2" IGNORE NULLS) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END, ''), '') FROM 2) || '}') AS "_rescued",
  "_penstock_seq",
  CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END AS "_penstock_has"
FROM (
SELECT _s.*,
  NULLIF(JSON_SERIALIZE(_s."_rescued"."a"), 'null') AS _penstock_rescued_1,
  CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN NULLIF(JSON_SERIALIZE(_s."_rescued"."b"), 'null') END AS _penstock_rescued_2
FROM (
SELECT _s.*, ROW_NUMBER() OVER (PARTITION BY _s."id" ORDER BY _s."v", _s."_penstock_seq") AS _penstock_place,
  COUNT(*) OVER (PARTITION BY _s."id") AS _penstock_count
FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM penstock_shared _o WHERE _o."id" = _s."id")
) _s
) _s
) _s
WHERE _penstock_place = _penstock_count;

UPDATE "test"."t" AS _t
SET "v" = _s."v",
  "b" = CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN _s."b" ELSE _t."b" END,
  "_rescued" = JSON_PARSE('{' || SUBSTRING(NULLIF(COALESCE(',"a":' || NULLIF(JSON_SERIALIZE(_t."_rescued"."a"), 'null'), '')
    || COALESCE(',"b":' || CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN NULLIF(JSON_SERIALIZE(_s."_rescued"."b"), 'null') ELSE NULLIF(JSON_SERIALIZE(_t."_rescued"."b"), 'null') END, ''), '') FROM 2) || '}')
FROM penstock_winners _s
WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '1'
  AND NOT COALESCE(_t."v" > _s."v", FALSE);

INSERT INTO penstock_spliced ("id", "v", "a", "b", "_rescued", "valid_from", "valid_to")
SELECT _s."id" AS "id", _s."v" AS "v", _s."a" AS "a", _s."b" AS "b", _s."_rescued" AS "_rescued", _s.valid_from, _s.valid_to
FROM (
SELECT _s.*, LEAD(_s.valid_from) OVER (PARTITION BY _s."id" ORDER BY _s."v" NULLS FIRST, _s."_penstock_seq") AS valid_to
FROM (
SELECT valid_from,
  _penstock_seq,
  _penstock_delete,
  _penstock_replaced,
  CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 3, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END AS _penstock_has,
  "id",
  "v",
  CASE WHEN MAX(CASE WHEN "a" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 3, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("a" IGNORE NULLS) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "a",
  CASE WHEN MAX(CASE WHEN "b" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("b" IGNORE NULLS) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "b",
  JSON_PARSE('{' || SUBSTRING(NULLIF(COALESCE(',"a":' || CASE WHEN MAX(CASE WHEN "_penstock_rescued_1" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 3, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("_penstock_rescued_1" IGNORE NULLS) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END, '')
    || COALESCE(',"b":' || CASE WHEN MAX(CASE WHEN "_penstock_rescued_2" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("_penstock_rescued_2" IGNORE NULLS) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END, ''), '') FROM 2) || '}') AS "_rescued"
FROM (
SELECT _s.*,
  CASE WHEN SUBSTRING("_penstock_has", 3, 1) = '1' THEN NULLIF(JSON_SERIALIZE(_s."_rescued"."a"), 'null') END AS _penstock_rescued_1,
  CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN NULLIF(JSON_SERIALIZE(_s."_rescued"."b"), 'null') END AS _penstock_rescued_2
FROM (
SELECT _s.*, COALESCE(LEAD(_s."v") OVER (PARTITION BY _s."id" ORDER BY _penstock_place) = _s."v", FALSE) AS _penstock_replaced
FROM (
SELECT _s.*, ROW_NUMBER() OVER (PARTITION BY _s."id" ORDER BY _s."v" NULLS FIRST, _s."_penstock_seq") AS _penstock_place
FROM (
SELECT _h."id", _h."v", _h."a", _h."b", _h."_rescued",
  _h.valid_from AS valid_from, -1 AS _penstock_seq, FALSE AS _penstock_delete, CAST('111' AS varchar(3)) AS _penstock_has
FROM "test"."t_history" _h, (SELECT _s."id", MIN(_s."v") AS _penstock_since FROM penstock_staging _s GROUP BY _s."id") _s
WHERE _h."id" = _s."id" AND _h."id" BETWEEN '1' AND '1'
  AND (_h."valid_to" IS NULL OR _h."valid_to" >= _s._penstock_since)
UNION ALL
SELECT _s."id", _s."v", CAST(NULL AS smallint) AS "a", _s."b", _s."_rescued",
  _s."v" AS valid_from, _s."_penstock_seq" AS _penstock_seq, FALSE AS _penstock_delete, CAST(_s."_penstock_has" || '0' AS varchar(3)) AS _penstock_has
FROM penstock_staging _s
) _s
) _s
) _s
) _s
) _s
WHERE NOT _s._penstock_replaced
) _s
WHERE NOT _s._penstock_delete;

UPDATE "test"."t" AS _t
SET "v" = _s."v",
  "a" = _s."a",
  "_rescued" = JSON_PARSE('{' || SUBSTRING(NULLIF(COALESCE(',"a":' || NULLIF(JSON_SERIALIZE(_s."_rescued"."a"), 'null'), '')
    || COALESCE(',"b":' || NULLIF(JSON_SERIALIZE(_t."_rescued"."b"), 'null'), ''), '') FROM 2) || '}')
FROM penstock_staging _s
WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '1'
  AND NOT COALESCE(_t."v" > _s."v", FALSE);

UPDATE "test"."t" AS _t
SET "a" = CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN _s."a" ELSE _t."a" END,
  "_rescued" = JSON_PARSE('{' || SUBSTRING(NULLIF(COALESCE(',"a":' || CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN NULLIF(JSON_SERIALIZE(_s."_rescued"."a"), 'null') ELSE NULLIF(JSON_SERIALIZE(_t."_rescued"."a"), 'null') END, '')
    || COALESCE(',"b":' || NULLIF(JSON_SERIALIZE(_t."_rescued"."b"), 'null'), ''), '') FROM 2) || '}')
FROM (
SELECT * FROM (
SELECT "id",
  _penstock_place,
  _penstock_count,
  CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END AS _penstock_has,
  CASE WHEN MAX(CASE WHEN "a" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("a" IGNORE NULLS) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "a",
  JSON_PARSE('{' || SUBSTRING(NULLIF(COALESCE(',"a":' || CASE WHEN MAX(CASE WHEN "_penstock_rescued_1" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("_penstock_rescued_1" IGNORE NULLS) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END, '')
    || COALESCE(',"b":' || _penstock_rescued_2, ''), '') FROM 2) || '}') AS "_rescued"
FROM (
SELECT _s.*,
  CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN NULLIF(JSON_SERIALIZE(_s."_rescued"."a"), 'null') END AS _penstock_rescued_1,
  NULLIF(JSON_SERIALIZE(_s."_rescued"."b"), 'null') AS _penstock_rescued_2
FROM (
SELECT _s."id",
  _f._penstock_has,
  ROW_NUMBER() OVER (PARTITION BY _s."id" ORDER BY _s."v", _s."_penstock_seq") AS _penstock_place, COUNT(*) OVER (PARTITION BY _s."id") AS _penstock_count,
  CASE WHEN SUBSTRING(_f."_penstock_has", 1, 1) = '1' THEN _s."a" END AS "a",
  _s."_rescued"
FROM penstock_staging _s, penstock_fills _f
WHERE _f._penstock_seq = _s._penstock_seq
) _s
) _s
) _s
WHERE _penstock_place = _penstock_count
) _s
WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '1'
  AND EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_patches" _n WHERE _n."id" = _t."id" AND _n."v" = _t."v");

INSERT INTO penstock_spliced ("id", "v", "a", "b", "_rescued", "valid_from", "valid_to")
SELECT _s."id" AS "id", _s."v" AS "v", CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN _s."a" ELSE CASE WHEN _h."id" IS NOT NULL THEN _h."a" ELSE NULL END END AS "a", CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN _s."b" ELSE CASE WHEN _h."id" IS NOT NULL THEN _h."b" ELSE NULL END END AS "b", JSON_PARSE('{' || SUBSTRING(NULLIF(COALESCE(',"a":' || CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN NULLIF(JSON_SERIALIZE(_s."_rescued"."a"), 'null') ELSE CASE WHEN _h."id" IS NOT NULL THEN NULLIF(JSON_SERIALIZE(_h."_rescued"."a"), 'null') END END, '')
    || COALESCE(',"b":' || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN NULLIF(JSON_SERIALIZE(_s."_rescued"."b"), 'null') ELSE CASE WHEN _h."id" IS NOT NULL THEN NULLIF(JSON_SERIALIZE(_h."_rescued"."b"), 'null') END END, ''), '') FROM 2) || '}') AS "_rescued", _s.valid_from, _s.valid_to
FROM (
SELECT _s.*, LEAD(_s.valid_from) OVER (PARTITION BY _s."id" ORDER BY _s."v" NULLS FIRST, _s."_penstock_seq") AS valid_to
FROM (
SELECT valid_from,
  _penstock_seq,
  _penstock_delete,
  _penstock_replaced,
  CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END || CASE WHEN MAX(CASE WHEN SUBSTRING("_penstock_has", 3, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) IS NOT NULL THEN '1' ELSE '0' END AS _penstock_has,
  "id",
  "v",
  CASE WHEN MAX(CASE WHEN "a" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("a" IGNORE NULLS) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "a",
  CASE WHEN MAX(CASE WHEN "b" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("b" IGNORE NULLS) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END AS "b",
  JSON_PARSE('{' || SUBSTRING(NULLIF(COALESCE(',"a":' || CASE WHEN MAX(CASE WHEN "_penstock_rescued_1" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("_penstock_rescued_1" IGNORE NULLS) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END, '')
    || COALESCE(',"b":' || CASE WHEN MAX(CASE WHEN "_penstock_rescued_2" IS NOT NULL THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = MAX(CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN _penstock_place END) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) THEN LAST_VALUE("_penstock_rescued_2" IGNORE NULLS) OVER (PARTITION BY "id" ORDER BY _penstock_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) END, ''), '') FROM 2) || '}') AS "_rescued"
FROM (
SELECT _s.*,
  CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN NULLIF(JSON_SERIALIZE(_s."_rescued"."a"), 'null') END AS _penstock_rescued_1,
  CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN NULLIF(JSON_SERIALIZE(_s."_rescued"."b"), 'null') END AS _penstock_rescued_2
FROM (
SELECT _s.*, COALESCE(LEAD(_s."v") OVER (PARTITION BY _s."id" ORDER BY _penstock_place) = _s."v", FALSE) AS _penstock_replaced
FROM (
SELECT _s.*, ROW_NUMBER() OVER (PARTITION BY _s."id" ORDER BY _s."v" NULLS FIRST, _s."_penstock_seq") AS _penstock_place
FROM (
SELECT _h."id", _h."v", _h."a", _h."b", _h."_rescued",
  _h.valid_from AS valid_from, -1 AS _penstock_seq, FALSE AS _penstock_delete, CAST(_h._penstock_has AS varchar(3)) AS _penstock_has
FROM (
SELECT valid_from, valid_to, _penstock_has,
  "id",
  "v",
  CASE WHEN SUBSTRING("_penstock_has", 1, 1) = '1' THEN "a" END AS "a",
  CASE WHEN SUBSTRING("_penstock_has", 2, 1) = '1' THEN "b" END AS "b",
  CASE WHEN SUBSTRING("_penstock_has", 3, 1) = '1' THEN "_rescued" END AS "_rescued"
FROM (
SELECT _h.*, CASE WHEN _n._penstock_fields IS NULL OR _h.valid_from < _s._penstock_since THEN CAST('11' AS varchar(2)) ELSE CAST(RPAD(_n._penstock_fields, 2, '0') AS varchar(2)) END || '1' AS _penstock_has
FROM "test"."t_history" _h
JOIN (SELECT _s."id", MIN(_s."v") AS _penstock_since FROM penstock_staging _s GROUP BY _s."id") _s ON _h."id" = _s."id" AND _h."id" BETWEEN '1' AND '1'
LEFT JOIN "penstock"."t_59053f4e81f9_patches" _n ON _n."id" = _h."id" AND _n."v" = _h."v"
WHERE (_h."valid_to" IS NULL OR _h."valid_to" >= _s._penstock_since)
) _h
) _h
UNION ALL
SELECT _s."id", _s."v", _s."a", CAST(NULL AS smallint) AS "b", _s."_rescued",
  _s."v" AS valid_from, _s."_penstock_seq" AS _penstock_seq, FALSE AS _penstock_delete, CAST(CAST('1' || '0' AS varchar(2)) || '0' AS varchar(3)) AS _penstock_has
FROM penstock_staging _s
) _s
) _s
) _s
) _s
) _s
WHERE NOT _s._penstock_replaced
) _s
LEFT JOIN "test"."t_history" _h ON _h."id" = _s."id" AND _h."v" = _s."v"
WHERE NOT _s._penstock_delete;

