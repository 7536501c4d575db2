// Snowflake's Go driver against the server that test_other_drivers.py started.
package driver

import (
	"compress/gzip"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	sf "github.com/snowflakedb/gosnowflake/v2"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %#v, want %#v", got, want)
	}
}

// connect gives one session, with the parameters that follow "&" in settings.
func connect(t *testing.T, settings string) *sql.DB {
	dsn := "$FIRN_USER:$FIRN_PASSWORD@127.0.0.1:$FIRN_PORT/$FIRN_DATABASE/public?account=firn&protocol=http"
	db := must(sql.Open("snowflake", os.ExpandEnv(dsn)+"&disableOCSPChecks=true"+settings))
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { db.Close() })
	return db
}

func inBothFormats(t *testing.T, test func(*testing.T, *sql.DB)) {
	for _, format := range []string{"ARROW", "JSON"} {
		t.Run(format, func(t *testing.T) { test(t, connect(t, "&GO_QUERY_RESULT_FORMAT="+format)) })
	}
}

func scalar[T any](db *sql.DB, query string, args ...any) (value T) {
	must(0, db.QueryRow(query, args...).Scan(&value))
	return value
}

func TestEveryTypeIsBoundAndReadBack(t *testing.T) {
	inBothFormats(t, func(t *testing.T, db *sql.DB) {
		wall := time.Date(1969, 12, 31, 23, 59, 58, 123456789, time.UTC)
		zoned := time.Date(2024, 2, 29, 12, 0, 0, 5000, time.FixedZone("", 19800))
		show := func(moment time.Time) string { return moment.Format(time.RFC3339Nano) }
		for _, c := range []struct {
			column, value string
			binds         []any
			want          string
		}{
			{"number(38, 0)", "?", []any{-7}, "-7"},
			{"number(38, 0)", "?", []any{strings.Repeat("9", 38)}, strings.Repeat("9", 38)},
			{"number(10, 2)", "?", []any{"-0.05"}, "-0.05"},
			{"float", "?", []any{2.5}, "2.5"},
			{"varchar", "?", []any{"a \"quoted\"\n雪"}, "a \"quoted\"\n雪"},
			{"binary", "?", []any{sf.DataTypeBinary, []byte{0, 255}}, "\x00\xff"},
			{"date", "?", []any{sf.DataTypeDate, wall}, "1969-12-31T00:00:00Z"},
			{"time", "?", []any{sf.DataTypeTime, wall}, "0001-01-01T23:59:58.123456789Z"},
			{"timestamp_ntz", "?", []any{wall}, show(wall)},
			{"timestamp_ltz", "?", []any{sf.DataTypeTimestampLtz, zoned}, "2024-02-28T22:30:00.000005-08:00"},
			{"timestamp_tz", "?", []any{sf.DataTypeTimestampTz, zoned}, show(zoned)},
			{"variant", "parse_json(?)", []any{`"x"`}, `"x"`},
			{"object", "parse_json(?)", []any{`{"a":1}`}, "{\n  \"a\": 1\n}"},
			{"array", "parse_json(?)", []any{"[true]"}, "[\n  true\n]"},
		} {
			must(db.Exec("create or replace table every (c " + c.column + ")"))
			must(db.Exec("insert into every select "+c.value, c.binds...))
			must(db.Exec("insert into every select "+c.value, nil))
			equal(t, scalar[string](db, "select c from every where c is not null"), c.want)
			equal(t, scalar[any](db, "select c from every where c is null"), nil)
		}
		equal(t, []bool{scalar[bool](db, "select ?", true), scalar[bool](db, "select ?", false)}, []bool{true, false})
	})
}

func TestABatchIsBoundInlineOrThroughAStage(t *testing.T) {
	for stages, threshold := range []string{"1000000", "2"} {
		db := connect(t, "&CLIENT_STAGE_ARRAY_BINDING_THRESHOLD="+threshold)
		must(db.Exec("create or replace table batch (n int, s varchar, d date, t timestamp_ntz)"))
		moments := []time.Time{time.Unix(86400, 1000).UTC(), time.Unix(-86400, 0).UTC()}
		result := must(db.Exec("insert into batch values (?, ?, ?, ?)", must(sf.Array([]int{1, 2})),
			must(sf.Array([]any{"a,\"b\"\n", nil})), must(sf.Array(moments, sf.DateType)),
			must(sf.Array(moments, sf.TimestampNTZType))))
		equal(t, must(result.RowsAffected()), int64(2))
		listed := "select listagg(concat(nvl(s, 'none'), d, to_char(t, ' DD FF6')), ';') within group (order by n) from batch"
		equal(t, scalar[string](db, listed), "a,\"b\"\n1970-01-02 02 000001;none1969-12-31 31 000000")
		must(db.Exec("show stages like 'SYSTEM$BIND'"))
		equal(t, scalar[int](db, "select count(*) from table(result_scan(last_query_id()))"), stages)
	}
}

func TestAResultOfManyChunks(t *testing.T) {
	inBothFormats(t, func(t *testing.T, db *sql.DB) {
		rows := must(db.Query("select seq8() n, 'row ' || n from table(generator(rowcount => 200000)) order by n"))
		next := 0
		for ; rows.Next(); next++ {
			n, text := 0, ""
			must(0, rows.Scan(&n, &text))
			equal(t, []any{n, text}, []any{next, fmt.Sprint("row ", next)})
		}
		equal(t, []any{next, rows.Err()}, []any{200000, nil})
	})
}

func TestTransactionsAndSeveralStatements(t *testing.T) {
	db := connect(t, "")
	several := sf.WithMultiStatement(context.Background(), 2)
	must(db.ExecContext(several, "create table undone (n int); insert into undone values (1)"))
	transaction := must(db.Begin())
	must(transaction.Exec("insert into undone values (2)"))
	must(0, transaction.Rollback())
	sum := 0
	must(0, db.QueryRowContext(sf.WithAsyncMode(context.Background()), "select sum(n) from undone").Scan(&sum))
	equal(t, sum, 1)
}

func TestErrorsAndCancellation(t *testing.T) {
	db, watcher := connect(t, ""), connect(t, "")
	var refusal *sf.SnowflakeError
	_, err := db.Exec("select nothing")
	equal(t, errors.As(err, &refusal) && refusal.Number == 904, true)

	const wait = "select system$wait(2, 'days')"
	await := func(status string) {
		const query = "select count(*) from table(information_schema.query_history()) where query_text = ? and execution_status = ?"
		for scalar[int](watcher, query, wait, status) == 0 {
			time.Sleep(20 * time.Millisecond)
		}
	}
	session := must(db.Conn(context.Background()))
	ctx, cancel := context.WithCancel(context.Background())
	go func() { await("RUNNING"); cancel() }()
	_, err = session.ExecContext(ctx, wait)
	equal(t, errors.Is(err, context.Canceled), true)
	await("FAILED_WITH_ERROR")
	session.Close()
}

func TestPutAndGet(t *testing.T) {
	db, folder := connect(t, ""), t.TempDir()
	for name, text := range map[string]string{"a.csv": "1\n", "b.csv": "2\n"} {
		must(0, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	must(db.Exec("create table depths (n int)"))
	must(db.Exec("put 'file://" + folder + "/*.csv' @%depths"))
	must(db.Exec("copy into depths"))
	equal(t, scalar[int](db, "select sum(n) from depths"), 3)
	must(db.Exec("get @%depths 'file://" + folder + "'"))
	unzipped := must(gzip.NewReader(must(os.Open(filepath.Join(folder, "b.csv.gz")))))
	equal(t, string(must(io.ReadAll(unzipped))), "2\n")
}
