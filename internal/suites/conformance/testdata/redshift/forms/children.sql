INSERT INTO "test"."t_items" ("sku", "_parent_id", "_index")
SELECT _s."sku", _s."_parent_id", _s."_index"
FROM penstock_staging_1 _s;

DELETE FROM penstock_staging_3 WHERE _penstock_seq IN (
SELECT _s._penstock_seq FROM penstock_staging_3 _s, "test"."t" _t
WHERE SUBSTRING(_s."_penstock_has", 1, 1) = '1'
  AND _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3'
  AND _t."v" > _s."v"
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_items_0c7034d767bb_deleted" _v WHERE _v."id" = _s."id" AND _v."id" BETWEEN '1' AND '3' AND NOT COALESCE(_v."v" > _s."v", FALSE))
);

DELETE FROM "test"."t_items"
USING penstock_staging_3 _s
WHERE "test"."t_items"."_parent_id" = _s."id"
  AND SUBSTRING(_s."_penstock_has", 1, 1) = '1';

DELETE FROM "penstock"."t_items_0c7034d767bb_deleted"
USING penstock_staging_3 _s
WHERE "penstock"."t_items_0c7034d767bb_deleted"."id" = _s."id" AND "penstock"."t_items_0c7034d767bb_deleted"."id" BETWEEN '1' AND '3'
  AND SUBSTRING(_s."_penstock_has", 1, 1) = '1';

INSERT INTO "penstock"."t_items_0c7034d767bb_deleted" ("id", "v")
SELECT DISTINCT _s."id", _s."v"
FROM penstock_staging_3 _s
WHERE SUBSTRING(_s."_penstock_has", 1, 1) = '1'
  AND EXISTS (SELECT 1 FROM penstock_staging_3 _o WHERE _o."id" = _s."id" AND NOT SUBSTRING(_o."_penstock_has", 1, 1) = '1' AND _o."v" > _s."v")
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_items_0c7034d767bb_deleted" _v WHERE _v."id" = _s."id" AND _v."id" BETWEEN '1' AND '3');

INSERT INTO "penstock"."t_items_0c7034d767bb_deleted" ("id", "v")
SELECT DISTINCT _s."id", _t."v"
FROM penstock_staging_3 _s
LEFT JOIN "test"."t" _t ON _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3'
WHERE NOT SUBSTRING(_s."_penstock_has", 1, 1) = '1'
  AND NOT COALESCE(_t."v" > _s."v", FALSE)
  AND NOT EXISTS (SELECT 1 FROM penstock_staging_3 _o WHERE _o."id" = _s."id" AND SUBSTRING(_o."_penstock_has", 1, 1) = '1')
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_items_0c7034d767bb_deleted" _v WHERE _v."id" = _s."id" AND _v."id" BETWEEN '1' AND '3');

DELETE FROM penstock_staging_3 WHERE _penstock_seq IN (
SELECT _s._penstock_seq FROM penstock_staging_3 _s, "test"."t" _t
WHERE SUBSTRING(_s."_penstock_has", 1, 1) = '1'
  AND _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3'
  AND _t."v" > _s."v"
  AND NOT EXISTS (SELECT 1 FROM "penstock"."t_items_0c7034d767bb_deleted" _v WHERE _v."id" = _s."id" AND _v."id" BETWEEN '1' AND '3' AND NOT COALESCE(_v."v" > _s."v", FALSE))
UNION ALL
SELECT _s._penstock_seq FROM penstock_staging_3 _s
WHERE SUBSTRING(_s."_penstock_has", 1, 1) = '1'
  AND EXISTS (SELECT 1 FROM "penstock"."t_59053f4e81f9_deleted" _d WHERE _d."id" = _s."id" AND _d."id" BETWEEN '1' AND '3' AND _d."v" > _s."v")
);

UPDATE "test"."t" AS _t
SET "batch" = 3,
  "loaded_at" = CAST('NOW' AS timestamptz)
FROM penstock_staging_3 _s
WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '3'
  AND SUBSTRING(_s."_penstock_has", 1, 1) = '1'
  AND _t."v" > _s."v";

