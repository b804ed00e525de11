SELECT proname FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace WHERE nspname = 'penstock'
UNION ALL
SELECT relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = 'penstock' AND relname IN ('step_log', 'recent_steps');

CREATE OR REPLACE PROCEDURE penstock.log_step(procedure_name varchar(65535), step varchar(65535), table_name varchar(65535), operation varchar(65535), status varchar(65535), started timestamptz, finished timestamptz) AS $$
DECLARE
  room integer := 1024;
  entry varchar(65535);
BEGIN
  LOOP
    entry := REPLACE(REPLACE(LEFT(COALESCE(procedure_name, ''), room), '%', '%25'), '|', '%7C')
      || '|' || REPLACE(REPLACE(LEFT(COALESCE(step, ''), room), '%', '%25'), '|', '%7C')
      || '|' || REPLACE(REPLACE(LEFT(COALESCE(table_name, ''), room), '%', '%25'), '|', '%7C')
      || '|' || REPLACE(REPLACE(LEFT(COALESCE(operation, ''), room), '%', '%25'), '|', '%7C')
      || '|' || REPLACE(REPLACE(LEFT(COALESCE(status, ''), room), '%', '%25'), '|', '%7C')
      || '|' || COALESCE(TO_CHAR(started AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS.US'), '')
      || '|' || COALESCE(TO_CHAR(finished AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS.US'), '');
    EXIT WHEN OCTET_LENGTH(entry) <= 1024;
    room := room * 15 / 16;
  END LOOP;
  RAISE INFO '%', entry;
END;
$$ LANGUAGE plpgsql;

GRANT EXECUTE ON PROCEDURE penstock.log_step(procedure_name varchar(65535), step varchar(65535), table_name varchar(65535), operation varchar(65535), status varchar(65535), started timestamptz, finished timestamptz) TO PUBLIC;

CREATE OR REPLACE PROCEDURE penstock.log_step(procedure_name varchar(65535), step varchar(65535), table_name varchar(65535), operation varchar(65535), status varchar(65535)) AS $$
BEGIN
  CALL penstock.log_step(procedure_name, step, table_name, operation, status, CAST(NULL AS timestamptz), CAST(NULL AS timestamptz));
END;
$$ LANGUAGE plpgsql;

CREATE OR REPLACE PROCEDURE penstock.audit(passed boolean, claim varchar(65535)) AS $$
BEGIN
  IF NOT COALESCE(passed, FALSE) THEN
    CALL penstock.log_step('penstock.audit', claim, '', 'audit', 'failed');
    RAISE EXCEPTION 'audit failed: %', claim;
  END IF;
END;
$$ LANGUAGE plpgsql;

GRANT EXECUTE ON PROCEDURE penstock.audit(passed boolean, claim varchar(65535)) TO PUBLIC;

CREATE OR REPLACE PROCEDURE penstock.audit(condition_sql varchar(65535), claim varchar(65535)) AS $$
DECLARE
  passed boolean;
BEGIN
  EXECUTE 'SELECT (' || condition_sql || CHR(10) || ')' INTO passed;
  CALL penstock.audit(passed, claim);
END;
$$ LANGUAGE plpgsql;

GRANT EXECUTE ON PROCEDURE penstock.audit(condition_sql varchar(65535), claim varchar(65535)) TO PUBLIC;

CREATE TABLE IF NOT EXISTS penstock.step_log (
  id varchar(64) NOT NULL PRIMARY KEY, run varchar(64), logged_at timestamptz NOT NULL,
  procedure_name varchar(1024), step varchar(1024), table_name varchar(1024), operation varchar(1024), status varchar(1024),
  started timestamptz, finished timestamptz
) DISTSTYLE EVEN COMPOUND SORTKEY (logged_at);

CREATE OR REPLACE VIEW penstock.recent_steps (id, run, logged_at, procedure_name, step, table_name, operation, status, started, finished) AS
SELECT MD5(run || '|' || CAST(query_id AS varchar(20)) || '|' || TO_CHAR(record_time, 'YYYYMMDDHH24MISSUS') || '|' || entry)
    || '-' || CAST(ROW_NUMBER() OVER (PARTITION BY run, query_id, record_time, entry ORDER BY record_time) AS varchar(20)),
  run, record_time AT TIME ZONE 'UTC',
  REPLACE(REPLACE(SPLIT_PART(entry, '|', 1), '%7C', '|'), '%25', '%'),
  REPLACE(REPLACE(SPLIT_PART(entry, '|', 2), '%7C', '|'), '%25', '%'),
  REPLACE(REPLACE(SPLIT_PART(entry, '|', 3), '%7C', '|'), '%25', '%'),
  REPLACE(REPLACE(SPLIT_PART(entry, '|', 4), '%7C', '|'), '%25', '%'),
  REPLACE(REPLACE(SPLIT_PART(entry, '|', 5), '%7C', '|'), '%25', '%'),
  CAST(NULLIF(SPLIT_PART(entry, '|', 6), '') AS timestamp) AT TIME ZONE 'UTC',
  CAST(NULLIF(SPLIT_PART(entry, '|', 7), '') AS timestamp) AT TIME ZONE 'UTC'
FROM (
  SELECT CAST(transaction_id AS varchar(20)) AS run, query_id, record_time,
    CASE WHEN RTRIM(message) ~ '^([^|]*[|]){5}(([1-9][0-9]{3}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|([1-9][0-9](0[48]|[2468][048]|[13579][26])|2000)-02-29) ([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]([.][0-9]{1,6})?)?[|](([1-9][0-9]{3}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|([1-9][0-9](0[48]|[2468][048]|[13579][26])|2000)-02-29) ([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]([.][0-9]{1,6})?)?$' THEN CAST(RTRIM(message) AS varchar(1024)) END AS entry
  FROM pg_catalog.sys_procedure_messages
) messages
WHERE entry IS NOT NULL
WITH NO SCHEMA BINDING;

GRANT SELECT ON penstock.recent_steps TO PUBLIC;

SELECT set_config('penstock.batch', 'open', TRUE);

CALL penstock.audit(TRUE, 'fine');

SELECT current_setting('penstock.batch', FALSE) = 'open';

BEGIN ISOLATION LEVEL READ COMMITTED;

INSERT INTO penstock.step_log (id, run, logged_at, procedure_name, step, table_name, operation, status, started, finished)
SELECT id, run, logged_at, procedure_name, step, table_name, operation, status, started, finished FROM penstock.recent_steps s
WHERE s.logged_at >= 'THEN' AND NOT EXISTS (SELECT 1 FROM penstock.step_log t WHERE t.id = s.id);

DELETE FROM penstock.step_log WHERE logged_at < 'THEN';

SELECT "schema", "table", estimated_visible_rows, tbl_rows * stats_off / 100, tbl_rows - estimated_visible_rows,
  tbl_rows * unsorted / 100, skew_rows
FROM svv_table_info
WHERE "schema" = 'penstock' AND "table" IN ('step_log');

