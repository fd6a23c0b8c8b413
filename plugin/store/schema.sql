-- A new ledger file, for the plugin and the native program alike. See docs/sharing.md.
PRAGMA page_size = 2048;
PRAGMA synchronous = OFF;
PRAGMA journal_mode = MEMORY;
BEGIN;
PRAGMA application_id = 0x41524c47;
PRAGMA user_version = 1;
CREATE TABLE ledger (epoch TEXT NOT NULL);
INSERT INTO ledger VALUES (hex(randomblob(16)));
CREATE TABLE records (
  position INTEGER PRIMARY KEY,
  written_ms INTEGER NOT NULL DEFAULT (round((julianday('now') - 2440587.5) * 86400000)),
  record TEXT NOT NULL
);
CREATE VIEW aged_records AS
  SELECT position,
         max(0, round((julianday('now') - 2440587.5) * 86400000) - written_ms) AS age_ms,
         record
  FROM records;
-- What one step of a trim may delete. The newest record stays, so that no position is used twice.
CREATE VIEW trimmable AS
  SELECT min((SELECT min(position) FROM records) + 1024,
             (SELECT max(position) FROM records)) AS below;
COMMIT;
PRAGMA journal_mode = WAL;
