INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "v", _penstock_fields)
SELECT _t."id", _t."v", CAST('1' || CASE WHEN (NOT COALESCE(_t."v" <= '5' AND _t."o_n" IS NULL, FALSE) OR _t."v" <= '5' AND _t."o_n" IS NULL) THEN '1' ELSE '0' END || CASE WHEN _t."v" <= '5' AND _t."o_n" IS NULL THEN '1' ELSE '0' END AS varchar(3))
FROM "test"."t" _t
WHERE EXISTS (SELECT 1 FROM penstock_staging _s WHERE _t."id" = _s."id" AND _t."id" BETWEEN '2' AND '3' AND (_s."v" <= '5' AND _s."o_n" IS NULL OR SUBSTRING(_s."_penstock_has", 1, 0) LIKE '%0%' OR SUBSTRING(_s."_penstock_has" FROM 1) LIKE '%1%') AND NOT COALESCE(_t."v" > _s."v", FALSE))
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_patches" _n WHERE _n."id" = _t."id" AND _n."v" = _t."v");

INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "v", _penstock_fields)
SELECT _t."id", _t."v", CAST('1' || CASE WHEN (NOT COALESCE(_t."v" <= '5' AND _t."o_n" IS NULL, FALSE) OR _t."v" <= '5' AND _t."o_n" IS NULL) THEN '1' ELSE '0' END || CASE WHEN _t."v" <= '5' AND _t."o_n" IS NULL THEN '1' ELSE '0' END AS varchar(3))
FROM "test"."t" _t
WHERE EXISTS (SELECT 1 FROM penstock_staging _s WHERE _t."id" = _s."id" AND _t."id" BETWEEN '2' AND '3')
  AND _t."v" <= '5' AND _t."o_n" IS NULL
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_patches" _n WHERE _n."id" = _t."id" AND _n."v" = _t."v");

INSERT INTO penstock_shared
SELECT _s."id", MAX(CASE WHEN (_s."v" <= '5' AND _s."o_n" IS NULL OR SUBSTRING(_s."_penstock_has", 1, 0) LIKE '%0%' OR SUBSTRING(_s."_penstock_has" FROM 1) LIKE '%1%') THEN 1 ELSE 0 END)
FROM penstock_staging _s GROUP BY _s."id" HAVING COUNT(*) > 1;

INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "v", _penstock_fields)
SELECT _s."id", _s."v", CAST('11' || CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN '1' ELSE '0' END AS varchar(3))
FROM (
SELECT * FROM penstock_staging _s
WHERE (_s."v" <= '5' AND _s."o_n" IS NULL OR SUBSTRING(_s."_penstock_has", 1, 0) LIKE '%0%' OR SUBSTRING(_s."_penstock_has" FROM 1) LIKE '%1%')
UNION ALL
SELECT * FROM penstock_staging _s
WHERE NOT COALESCE((_s."v" <= '5' AND _s."o_n" IS NULL OR SUBSTRING(_s."_penstock_has", 1, 0) LIKE '%0%' OR SUBSTRING(_s."_penstock_has" FROM 1) LIKE '%1%'), FALSE)
  AND EXISTS (SELECT 1 FROM penstock_shared _o WHERE _o."id" = _s."id" AND _o._penstock_partial = 1)
) _s;

INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "v", _penstock_fields)
SELECT _t."id", _t."v", CAST('1' || CASE WHEN (NOT COALESCE(_t."v" <= '5' AND _t."o_n" IS NULL, FALSE) OR _t."v" <= '5' AND _t."o_n" IS NULL) THEN '1' ELSE '0' END || CASE WHEN _t."v" <= '5' AND _t."o_n" IS NULL THEN '1' ELSE '0' END || CASE WHEN (NOT COALESCE(_t."v" <= '5' AND _t."o_m" IS NULL, FALSE) OR _t."v" <= '5' AND _t."o_n" IS NULL) THEN '1' ELSE '0' END AS varchar(4))
FROM "test"."t" _t
WHERE EXISTS (SELECT 1 FROM penstock_staging _s WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3' AND (_s."v" <= '5' AND _s."o_n" IS NULL OR _s."v" <= '5' AND _s."o_m" IS NULL OR _s."_penstock_has" LIKE '%0%') AND NOT COALESCE(_t."v" > _s."v", FALSE))
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_patches" _n WHERE _n."id" = _t."id" AND _n."v" = _t."v");

INSERT INTO penstock_shared
SELECT _s."id", MAX(CASE WHEN (_s."v" <= '5' AND _s."o_n" IS NULL OR _s."v" <= '5' AND _s."o_m" IS NULL OR _s."_penstock_has" LIKE '%0%') THEN 1 ELSE 0 END)
FROM penstock_staging _s GROUP BY _s."id" HAVING COUNT(*) > 1;

DELETE FROM "penstock"."t_59053f4e81f9_patches"
USING penstock_staging _s
WHERE "penstock"."t_59053f4e81f9_patches"."id" = _s."id" AND "penstock"."t_59053f4e81f9_patches"."id" BETWEEN '1' AND '3'
  AND NOT COALESCE("penstock"."t_59053f4e81f9_patches"."v" > _s."v", FALSE)
  AND CAST('1' || CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN '1' ELSE '0' END || '0' || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN '1' ELSE '0' END AS varchar(4)) LIKE REPLACE("penstock"."t_59053f4e81f9_patches"._penstock_fields, '0', '_') || '%'
  AND NOT (LENGTH("penstock"."t_59053f4e81f9_patches"._penstock_fields) <= 1 AND SUBSTRING("penstock"."t_59053f4e81f9_patches"._penstock_fields, 1, 1) = '1');

INSERT INTO "penstock"."t_59053f4e81f9_patches" ("id", "v", _penstock_fields)
SELECT _s."id", _s."v", CAST('1' || CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN '1' ELSE '0' END || '0' || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN '1' ELSE '0' END AS varchar(4))
FROM (
SELECT * FROM penstock_staging _s
WHERE (_s."v" <= '5' AND _s."o_n" IS NULL OR _s."v" <= '5' AND _s."o_m" IS NULL OR _s."_penstock_has" LIKE '%0%')
UNION ALL
SELECT * FROM penstock_staging _s
WHERE NOT COALESCE((_s."v" <= '5' AND _s."o_n" IS NULL OR _s."v" <= '5' AND _s."o_m" IS NULL OR _s."_penstock_has" LIKE '%0%'), FALSE)
  AND EXISTS (SELECT 1 FROM penstock_shared _o WHERE _o."id" = _s."id" AND _o._penstock_partial = 1)
) _s
WHERE NOT EXISTS (SELECT 1 FROM penstock_late _l WHERE _l._penstock_seq = _s._penstock_seq);

INSERT INTO penstock_fills
SELECT * FROM (
SELECT _s._penstock_seq, CAST(CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' AND SUM(CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN 1 ELSE 0 END) OVER (PARTITION BY _s."id" ORDER BY _s."v" DESC NULLS LAST, _s._penstock_seq DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = 1 THEN '1' ELSE '0' END || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' AND SUM(CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN 1 ELSE 0 END) OVER (PARTITION BY _s."id" ORDER BY _s."v" DESC NULLS LAST, _s._penstock_seq DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = 1 THEN '1' ELSE '0' END || '0' || CASE WHEN SUBSTRING(_s."_penstock_has", 4, 1) = '1' AND SUM(CASE WHEN SUBSTRING(_s."_penstock_has", 4, 1) = '1' THEN 1 ELSE 0 END) OVER (PARTITION BY _s."id" ORDER BY _s."v" DESC NULLS LAST, _s._penstock_seq DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) = 1 THEN '1' ELSE '0' END AS varchar(4)) AS _penstock_has
FROM (
SELECT _s."id", _s."v", _s._penstock_seq AS _penstock_seq, CAST('1' || CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN '1' ELSE '0' END || '0' || CASE WHEN SUBSTRING(_s."_penstock_has", 2, 1) = '1' THEN '1' ELSE '0' END AS varchar(4)) AS _penstock_has
FROM (
SELECT * FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM penstock_late _l WHERE _l._penstock_seq = _s._penstock_seq)
) _s
WHERE EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3' AND _t."v" > _s."v")
UNION ALL
SELECT _n."id", _n."v", -1 AS _penstock_seq, CAST(CASE WHEN (SUBSTRING(_n._penstock_fields, 1, 1) = '1') THEN '1' ELSE '0' END || CASE WHEN (SUBSTRING(_n._penstock_fields, 3, 1) = '1' OR LENGTH(_n._penstock_fields) <= 1 AND SUBSTRING(_n._penstock_fields, 1, 1) = '1' OR SUBSTRING(_n._penstock_fields, 2, 1) = '1') THEN '1' ELSE '0' END || '0' || CASE WHEN (SUBSTRING(_n._penstock_fields, 3, 1) = '1' OR LENGTH(_n._penstock_fields) <= 1 AND SUBSTRING(_n._penstock_fields, 1, 1) = '1' OR SUBSTRING(_n._penstock_fields, 4, 1) = '1') THEN '1' ELSE '0' END AS varchar(4)) AS _penstock_has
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
SELECT _t."id", _t."v", -1 AS _penstock_seq, CAST('1' || CASE WHEN (NOT COALESCE(_t."v" <= '5' AND _t."o_n" IS NULL, FALSE) OR _t."v" <= '5' AND _t."o_n" IS NULL) THEN '1' ELSE '0' END || CASE WHEN _t."v" <= '5' AND _t."o_n" IS NULL THEN '1' ELSE '0' END || CASE WHEN (NOT COALESCE(_t."v" <= '5' AND _t."o_m" IS NULL, FALSE) OR _t."v" <= '5' AND _t."o_n" IS NULL) THEN '1' ELSE '0' END AS varchar(4)) AS _penstock_has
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

INSERT INTO "penstock"."nulled_ad55d1b73a72_patches" ("id", "v", _penstock_fields)
SELECT _t."id", _t."v", CAST('1' || '0' AS varchar(2))
FROM "test"."nulled" _t
WHERE EXISTS (SELECT 1 FROM penstock_staging _s WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '2' AND (SUBSTRING(_s."_penstock_has", 1, 0) LIKE '%0%' OR SUBSTRING(_s."_penstock_has" FROM 1) LIKE '%1%') AND NOT COALESCE(_t."v" > _s."v", FALSE))
  AND NOT EXISTS (SELECT 1 FROM "penstock"."nulled_ad55d1b73a72_patches" _n WHERE _n."id" = _t."id" AND _n."v" = _t."v");

INSERT INTO penstock_shared
SELECT _s."id", MAX(CASE WHEN (SUBSTRING(_s."_penstock_has", 1, 0) LIKE '%0%' OR SUBSTRING(_s."_penstock_has" FROM 1) LIKE '%1%') THEN 1 ELSE 0 END)
FROM penstock_staging _s GROUP BY _s."id" HAVING COUNT(*) > 1;

INSERT INTO "penstock"."nulled_ad55d1b73a72_patches" ("id", "v", _penstock_fields)
SELECT _s."id", _s."v", CAST('1' || CASE WHEN SUBSTRING(_s."_penstock_has", 1, 1) = '1' THEN '1' ELSE '0' END AS varchar(2))
FROM (
SELECT * FROM penstock_staging _s
WHERE (SUBSTRING(_s."_penstock_has", 1, 0) LIKE '%0%' OR SUBSTRING(_s."_penstock_has" FROM 1) LIKE '%1%')
UNION ALL
SELECT * FROM penstock_staging _s
WHERE NOT COALESCE((SUBSTRING(_s."_penstock_has", 1, 0) LIKE '%0%' OR SUBSTRING(_s."_penstock_has" FROM 1) LIKE '%1%'), FALSE)
  AND EXISTS (SELECT 1 FROM penstock_shared _o WHERE _o."id" = _s."id" AND _o._penstock_partial = 1)
) _s;

