// Package store is one repository's state on this machine, in SQLite: job
// records, calls and events. Several processes may use it at once.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver
)

//go:embed migrations/*.sql
var migrations embed.FS

// Store is an open database.
type Store struct {
	// Warning is non-empty if Open replaced a corrupt database with a new one.
	Warning string

	// readPool serves list queries, so that a long query, such as the dashboard's, does not block writes on db.
	db, readPool *sql.DB
	dir          string
	// statements maps a statementKey to its *sql.Stmt. Compiling a statement and its triggers costs more than running it.
	statements sync.Map
	// usageLock is held in shared mode by every process that has the database open.
	usageLock *flock.Flock
}

// Open opens the store in dir, creating, migrating or replacing it as needed.
func Open(ctx context.Context, dir string) (*Store, error) {
	s := &Store{dir: dir}
	s.usageLock = flock.New(s.path() + ".users")
	lock := flock.New(s.path() + ".lock")
	defer lock.Close()
	err := lock.Lock()
	if err == nil {
		if err = s.open(ctx); errors.Is(err, errCorrupt) { // the marker now exists, so the retry replaces the database
			err = s.open(ctx)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", s.path(), err)
	}
	return s, nil
}

func (s *Store) path() string { return filepath.Join(s.dir, "drover.db") }

func (s *Store) open(ctx context.Context) (err error) {
	if err := s.quarantineIfMarked(); err != nil {
		return err
	}
	dsn := url.URL{Scheme: "file", Path: s.path(),
		RawQuery: "_pragma=busy_timeout(30000)&_pragma=synchronous(NORMAL)&_pragma=journal_mode(WAL)"}
	if s.db, err = sql.Open("sqlite", dsn.String()); err != nil {
		return err
	}
	if s.readPool, err = sql.Open("sqlite", dsn.String()+"&_pragma=query_only(1)"); err != nil {
		return err
	}
	s.db.SetMaxOpenConns(1)
	s.readPool.SetMaxOpenConns(4)
	if err = s.usageLock.RLock(); err == nil {
		err = s.wrapError(migrate(ctx, s.db))
	}
	if err != nil {
		_ = s.Close()
	}
	return err
}

func migrate(ctx context.Context, db *sql.DB) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, files)
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	currentVersion, supportedVersion, err := provider.GetVersions(ctx)
	if err == nil && currentVersion > supportedVersion {
		return fmt.Errorf("the database's schema version is %d, and this drover supports versions up to %d: upgrade drover", currentVersion, supportedVersion)
	}
	return err
}

// Close closes the database.
func (s *Store) Close() error {
	return errors.Join(s.readPool.Close(), s.db.Close(), s.usageLock.Close())
}

type statementKey struct {
	pool *sql.DB
	text string
}

// prepare returns the cached statement for text, which must not vary with the data. Closing pool closes the statement.
func (s *Store) prepare(pool *sql.DB, text string) (*sql.Stmt, error) {
	key := statementKey{pool, text}
	if cached, exists := s.statements.Load(key); exists {
		return cached.(*sql.Stmt), nil
	}
	statement, err := pool.Prepare(text)
	if err != nil {
		return nil, err
	}
	s.statements.Store(key, statement)
	return statement, nil
}

// queryAll scans each row of a result into a T.
func queryAll[T any](s *Store, scan func(*sql.Rows) (T, error), statement string, args ...any) (all []T, err error) {
	defer func() { err = s.wrapError(err) }()
	prepared, err := s.prepare(s.readPool, statement)
	if err != nil {
		return nil, err
	}
	rows, err := prepared.Query(args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		row, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

func (s *Store) exec(statement string, args ...any) error {
	prepared, err := s.prepare(s.db, statement)
	if err == nil {
		_, err = prepared.Exec(args...)
	}
	return s.wrapError(err)
}

// queryRow scans the one row of a result.
func (s *Store) queryRow(statement string, args []any, dest ...any) error {
	prepared, err := s.prepare(s.db, statement)
	if err == nil {
		err = prepared.QueryRow(args...).Scan(dest...)
	}
	return s.wrapError(err)
}
