SELECT nspname, relname, c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE relkind IN ('r', 'p', 'f') AND relname LIKE 't%';

ALTER TABLE "penstock"."t_59053f4e81f9_state" RENAME TO "_penstock_moving_OID";

CREATE TABLE "penstock"."kept_a87a85d8bc56_state" (LIKE "penstock"."u_6beaf4849118_state");

SELECT "v" FROM "test"."u" WHERE "v" IS NOT NULL
UNION ALL
SELECT "v" FROM "test"."u_history" WHERE "v" IS NOT NULL
ORDER BY 1 DESC LIMIT 1;

ALTER TABLE "test"."u_history" ADD COLUMN "name" varchar(9) COLLATE CASE_INSENSITIVE;

CREATE TEMP TABLE penstock_staging ("id" bigint, "v" bigint, "name" varchar(9) COLLATE CASE_INSENSITIVE, "_penstock_seq" bigint) DISTSTYLE KEY DISTKEY ("id");

INSERT INTO "penstock"."u_6beaf4849118_patches" ("id", "v", _penstock_fields)
SELECT _t."id", _t."v", CAST('1111' || CASE WHEN NOT COALESCE(_t."v" <= '9' AND _t."name" IS NULL, FALSE) THEN '1' ELSE '0' END AS varchar(5))
FROM "test"."u_history" _t
WHERE EXISTS (SELECT 1 FROM penstock_staging _s WHERE _t."id" = _s."id" AND _t."v" = _s."v" AND (TRUE))
  AND NOT EXISTS (SELECT 1 FROM "penstock"."u_6beaf4849118_patches" _n WHERE _n."id" = _t."id" AND _n."v" = _t."v");

CREATE TEMP TABLE penstock_spliced ("id" bigint, "v" bigint, "z" varchar(256), "y" boolean, "o" super, "p" super, "name" varchar(9) COLLATE CASE_INSENSITIVE, "valid_from" bigint, "valid_to" bigint) DISTSTYLE KEY DISTKEY ("id");

