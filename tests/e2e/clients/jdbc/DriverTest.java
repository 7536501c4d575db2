import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.*;
import java.util.*;
import java.util.Date;
import java.util.concurrent.CompletableFuture;
import java.util.zip.GZIPInputStream;

/** Snowflake's JDBC driver against the server that test_other_drivers.py started. Arguments name the tests. */
public class DriverTest {
  static final String DATABASE = System.getenv("FIRN_DATABASE");

  public static void main(String[] tests) throws Exception {
    for (String test : tests) {
      for (String format : List.of("ARROW", "JSON")) {
        try (Connection connection = connect()) {
          run(connection, "alter session set jdbc_query_result_format = " + format);
          run(connection, "create or replace schema s");
          DriverTest.class.getDeclaredMethod(test, Connection.class).invoke(null, connection);
        }
      }
      System.out.println("passed " + test);
    }
  }

  static Connection connect() throws SQLException {
    String url = "jdbc:snowflake://127.0.0.1:%s/?account=firn&ssl=off&disablePlatformDetection=true"
        + "&disableOCSPChecks=true&db=%s";
    return DriverManager.getConnection(
        url.formatted(System.getenv("FIRN_PORT"), DATABASE),
        System.getenv("FIRN_USER"),
        System.getenv("FIRN_PASSWORD"));
  }

  static void equal(Object got, Object wanted) {
    if (!Objects.deepEquals(got, wanted)) throw new AssertionError("got " + got + ", wanted " + wanted);
  }

  static ResultSet run(Connection connection, String text) throws SQLException {
    Statement statement = connection.createStatement();
    statement.execute(text);
    return statement.getResultSet();
  }

  /** These columns, or else all, as text: "a b;c d" is two rows. */
  static String text(ResultSet rows, String... columns) throws SQLException {
    StringJoiner table = new StringJoiner(";");
    while (rows.next()) {
      StringJoiner row = new StringJoiner(" ");
      for (String column : columns) row.add(rows.getString(column));
      for (int i = 1; columns.length == 0 && i <= rows.getMetaData().getColumnCount(); i++) {
        row.add(rows.getString(i));
      }
      table.add(row.toString());
    }
    return table.toString();
  }

  static void everyType(Connection connection) throws Exception {
    Timestamp moment = Timestamp.valueOf("1969-12-31 23:59:58.123456789");
    Object[][] cells = {
      {"number(18, 0)", -7L, Types.BIGINT},
      {"number(38, 10)", new BigDecimal("1234567890123456789.0123456789"), Types.DECIMAL},
      {"float", 0.1 + 0.2, Types.DOUBLE},
      {"varchar", "a \"quoted\"\n\u96ea", Types.VARCHAR},
      {"binary", new byte[] {0, -1}, Types.BINARY},
      {"boolean", false, Types.BOOLEAN},
      {"date", java.sql.Date.valueOf("1969-12-31"), Types.DATE},
      {"time", Time.valueOf("12:34:56"), Types.TIME},
      {"timestamp_ntz", moment, Types.TIMESTAMP},
      {"timestamp_ltz", moment, Types.TIMESTAMP},
      {"timestamp_tz", moment, Types.TIMESTAMP_WITH_TIMEZONE},
      {"variant", "1.5", Types.VARCHAR},
      {"object", "{\n  \"a\": 1\n}", Types.VARCHAR},
      {"array", "[\n  true\n]", Types.VARCHAR},
    };
    run(connection, "alter session set timezone = 'UTC'");
    for (Object[] cell : cells) {
      run(connection, "create or replace table t (c " + cell[0] + ")");
      boolean json = List.of("variant", "object", "array").contains(cell[0]);
      PreparedStatement insert = connection.prepareStatement("insert into t select " + (json ? "parse_json(?)" : "?"));
      insert.setObject(1, cell[1]);
      equal(insert.executeUpdate(), 1);
      insert.setNull(1, Types.VARCHAR);
      equal(insert.executeUpdate(), 1);
      ResultSet rows = run(connection, "select c from t order by c is null");
      equal(rows.getMetaData().getColumnType(1), cell[2]);
      rows.next();
      Object value = rows.getObject(1);
      equal(value instanceof Date date ? date.getTime() : value, cell[1] instanceof Date date ? date.getTime() : cell[1]);
      if (value instanceof Timestamp read) equal(read.getNanos(), moment.getNanos());
      rows.next();
      equal(rows.getObject(1), null);
    }
  }

  static void batches(Connection connection) throws Exception {
    run(connection, "create table t (n int, s varchar, d date)");
    connection.setAutoCommit(false);
    for (int threshold : new int[] {1000000, 2}) {
      run(connection, "alter session set client_stage_array_binding_threshold = " + threshold);
      run(connection, "insert into t (n) values (-1)");
      PreparedStatement insert = connection.prepareStatement("insert into t values (?, ?, ?)");
      String[] texts = {null, "", "a,\"b\"\n"};
      for (int n = 0; n < texts.length; n++) {
        insert.setInt(1, n);
        insert.setString(2, texts[n]);
        insert.setDate(3, java.sql.Date.valueOf("1970-01-0" + (n + 1)));
        insert.addBatch();
      }
      equal(insert.executeBatch(), new int[] {1, 1, 1});
      equal(
          text(run(connection, "select * from t where n >= 0 order by n")),
          "0 null 1970-01-01;1  1970-01-02;2 a,\"b\"\n 1970-01-03");
      equal(text(run(connection, "show stages"), "name"), threshold == 2 ? "SYSTEM$BIND" : "");
      connection.rollback();
      equal(text(run(connection, "select count(*) from t")), "0");
    }
  }

  static void manyChunks(Connection connection) throws Exception {
    ResultSet rows = run(connection, "select seq8() n, 'row ' || n from table(generator(rowcount => 200000)) order by n");
    int next = 0;
    for (; rows.next(); next++) equal(rows.getInt(1) + rows.getString(2), next + "row " + next);
    equal(next, 200000);
  }

  static int errorOf(Statement statement, String text) {
    try {
      statement.execute(text);
      return 0;
    } catch (SQLException error) {
      return error.getErrorCode();
    }
  }

  static void errorsAndCancellation(Connection connection) throws Exception {
    Statement statement = connection.createStatement();
    equal(errorOf(statement, "select nothing"), 904);
    var waiting = CompletableFuture.supplyAsync(() -> errorOf(statement, "select system$wait(1, 'days')"));
    String running = "select count(*) from table(information_schema.query_history_by_session()) where end_time < start_time";
    while (!text(run(connection, running)).equals("2")) Thread.sleep(20);
    statement.cancel();
    equal(waiting.get(), 604);
  }

  static void putAndGet(Connection connection) throws Exception {
    Path folder = Files.createTempDirectory(Path.of(System.getenv("FIRN_SCRATCH")), "files");
    Files.writeString(folder.resolve("a.csv"), "1\n");
    Files.writeString(folder.resolve("b.csv"), "2\n");
    run(connection, "create table t (n int)");
    equal(text(run(connection, "put file://" + folder + "/*.csv @%t"), "status"), "UPLOADED;UPLOADED");
    equal(connection.createStatement().executeUpdate("copy into t"), 2);
    equal(text(run(connection, "get @%t file://" + folder), "status"), "DOWNLOADED;DOWNLOADED");
    equal(new String(new GZIPInputStream(Files.newInputStream(folder.resolve("b.csv.gz"))).readAllBytes()), "2\n");
  }

  static void metadata(Connection connection) throws Exception {
    run(connection, "create table hut (id int primary key, name varchar(20) not null comment 'as signed') comment = 'huts'");
    run(connection, "create table stay (hut int references hut (id), paid number(8, 2) default 0, seen timestamp_ntz)");
    run(connection, "create view names as select name from hut");
    run(connection, "create function twice(n int) returns int as 'n * 2'");
    run(connection, "create procedure hello(who varchar) returns varchar language sql as 'begin return who; end'");
    DatabaseMetaData about = connection.getMetaData();
    equal(about.getDatabaseProductName() + " " + about.getDatabaseMajorVersion(), "Snowflake 9");
    equal(text(about.getCatalogs()).contains(DATABASE), true);
    equal(text(about.getSchemas(DATABASE, "S")), "S " + DATABASE);
    equal(
        text(about.getTables(DATABASE, "S", "%", new String[] {"TABLE", "VIEW"}), "TABLE_NAME", "TABLE_TYPE", "REMARKS"),
        "HUT TABLE huts;NAMES VIEW ;STAY TABLE ");
    equal(text(about.getTables(DATABASE, "S", "%", new String[] {"VIEW"}), "TABLE_SCHEM", "TABLE_NAME"), "S NAMES");
    equal(text(about.getTables(DATABASE, "MISSING", "%", null)), "");
    equal(
        text(about.getColumns(DATABASE, "S", "HUT", "%"), "COLUMN_NAME", "TYPE_NAME", "COLUMN_SIZE", "IS_NULLABLE", "REMARKS"),
        "ID NUMBER 38 NO ;NAME VARCHAR 20 NO as signed");
    equal(text(about.getColumns(DATABASE, "S", "STAY", "PAID"), "COLUMN_SIZE", "DECIMAL_DIGITS", "COLUMN_DEF"), "8 2 0");
    equal(text(about.getPrimaryKeys(DATABASE, "S", "HUT"), "COLUMN_NAME", "KEY_SEQ"), "ID 1");
    String[] link = {"PKTABLE_NAME", "PKCOLUMN_NAME", "FKTABLE_NAME", "FKCOLUMN_NAME"};
    equal(text(about.getImportedKeys(DATABASE, "S", "STAY"), link), "HUT ID STAY HUT");
    equal(text(about.getExportedKeys(DATABASE, "S", "HUT"), link), "HUT ID STAY HUT");
    equal(text(about.getFunctions(DATABASE, "S", "TWICE"), "FUNCTION_NAME"), "TWICE");
    equal(text(about.getProcedures(DATABASE, "S", "HELLO"), "PROCEDURE_NAME"), "HELLO");
    equal(text(about.getProcedureColumns(DATABASE, "S", "HELLO", "%"), "COLUMN_NAME", "DATA_TYPE"), " 12;WHO 12");
    equal(text(about.getTablePrivileges(DATABASE, "S", "HUT"), "GRANTEE", "PRIVILEGE"), "ACCOUNTADMIN OWNERSHIP");

    PreparedStatement described = connection.prepareStatement("select paid from stay where hut = ?");
    equal(described.getMetaData().getScale(1) + " " + described.getParameterMetaData().getParameterCount(), "2 1");
  }
}
