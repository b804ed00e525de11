// Package standin is a strict imitation of Amazon Redshift for tests: a PostgreSQL wire server on
// loopback that checks each statement against Redshift's documented grammar (package dialect),
// and runs it on a real PostgreSQL whose types and catalog it has made like Redshift's (sql/).
// It was written from AWS's documentation and has never been compared with a cluster.
//
// Where it is known to differ from Redshift:
//
// It refuses more.
//   - Whatever its grammar and its table of functions lack. Notably: COPY of anything but CSV and
//     delimited text, or inside a procedure; paths into SUPER, but for one step
//     in JSON_SERIALIZE; aliases used in their own select list;
//     cursors; EXPLAIN; external and materialized objects; case-insensitive databases; BC dates in COPY.
//   - Resizing a case-insensitive column, or searching within one.
//   - Redshift's implicit casts between text and other types.
//   - COMMIT, ROLLBACK or TRUNCATE in a procedure's block that has an EXCEPTION handler.
//   - Adding a key to a table that holds duplicates.
//   - Dropping or resizing what a view reads, even one made WITH NO SCHEMA BINDING.
//
// It accepts more.
//   - The text of a procedure's EXECUTE goes to PostgreSQL unchecked.
//   - Correlated subqueries are refused only if they skip a level or have a LIMIT or a window.
//   - A leader-only function is refused beside a table only in the same statement, not through a view.
//   - Decimal arithmetic doesn't overflow at 38 digits. Only COPY keeps CHAR to ASCII,
//     DECIMAL(19) to 64 bits, and SUPER and VARBYTE to their sizes.
//   - SUPER values over 64 KB pass through joins and windows, where Redshift has been seen to fail.
//   - Two collations may meet in a CASE, a function or a UNION ALL, until the result is compared.
//   - Any IAM role may read any object. Only COPY raises error 1018.
//
// It answers differently.
//   - Operators have today's PostgreSQL's precedence, and errors that PostgreSQL finds keep its
//     words. The SQLSTATEs of refusals for which AWS documents none are guesses.
//   - SUPER is jsonb: it sorts an object's keys, and parses a bare string constant as JSON.
//   - Identity values step by the number of slices in every INSERT, as well as in COPY.
//   - UPPER and LOWER change only ASCII. APPROXIMATE COUNT is exact. Hash functions other than MD5
//     give other numbers. Foreign keys are absent from the catalog. AUTO tables stay AUTO(ALL).
//   - Users belong to the PostgreSQL server, not to one stand-in: give each test's a name of its own.
//     Options decides their passwords, not CREATE USER.
//   - A NONATOMIC procedure doesn't rethrow, but is otherwise one transaction.
//   - After DDL, a transaction reads the catalog as of its snapshot. It reads the logs behind SYS
//     views as of its snapshot if the same statement names a user's table.
//   - SYS_QUERY_HISTORY shows a statement once it has ended. Nothing queues, and nothing here says
//     how fast Redshift is.
//
// Where AWS leaves a point open it takes the harsher reading: quotes don't protect a field from
// NULL AS or EMPTYASNULL; COPY refuses NUL, NaN and Infinity; the tags of COPY and MERGE hold no
// count; LIKE copies an identity column as a plain NOT NULL one; and REMOVE DUPLICATES inserts
// every row of its source.
package standin
