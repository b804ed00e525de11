SELECT COUNT(*) FROM (
SELECT _s._penstock_seq FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '1' AND (COALESCE(_t."s" = _s."s", _t."s" IS NULL AND _s."s" IS NULL)
    AND COALESCE(_t."region" = _s."region", _t."region" IS NULL AND _s."region" IS NULL)))
) _s;

UPDATE "test"."t" AS _t
SET "s" = _s."s",
  "region" = _s."region"
FROM penstock_staging _s
WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '1'
  AND NOT COALESCE((COALESCE(_t."s" = _s."s", _t."s" IS NULL AND _s."s" IS NULL)
    AND COALESCE(_t."region" = _s."region", _t."region" IS NULL AND _s."region" IS NULL)), FALSE);

SELECT COUNT(*) FROM (
SELECT _s._penstock_seq FROM penstock_staging _s
WHERE EXISTS (SELECT 1 FROM "test"."t" _t WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '1' AND ((COALESCE(_t."s" = _s."s", _t."s" IS NULL AND _s."s" IS NULL)
    AND COALESCE(_t."region" = _s."region", _t."region" IS NULL AND _s."region" IS NULL))
    OR COALESCE((_t."region" = '2'), FALSE)))
) _s;

UPDATE "test"."t" AS _t
SET "s" = _s."s",
  "region" = _s."region"
FROM penstock_staging _s
WHERE _t."id" = _s."id" AND _t."id" BETWEEN '1' AND '1'
  AND NOT COALESCE(((COALESCE(_t."s" = _s."s", _t."s" IS NULL AND _s."s" IS NULL)
    AND COALESCE(_t."region" = _s."region", _t."region" IS NULL AND _s."region" IS NULL))
    OR COALESCE((_t."region" = '2'), FALSE)), FALSE);

