"""snowflake-sqlalchemy: reflection, and the ORM."""

from decimal import Decimal

import pandas
import pytest
from sqlalchemy import ForeignKey, MetaData, Numeric, Sequence, String, create_engine, func, inspect, select
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column, relationship

from tools.server import HOST, PASSWORD, USER


@pytest.fixture
def engine(server, connection):
    url = f"snowflake://{USER}:{PASSWORD}@{HOST}:{server.port}/{connection.database}/public?account=firn"
    opened = create_engine(url, connect_args={"protocol": "http"})
    yield opened
    opened.dispose()


def test_a_schema_is_reflected(engine, connection):
    connection.execute_string(
        """
        create table hut (
            id int identity(10, 5) primary key, name varchar(20) not null comment 'as signed', facts variant,
            constraint one_name unique (name)) comment = 'huts';
        create table stay (
            hut int, paid number(8, 2) default 0, seen timestamp_tz,
            constraint at_hut foreign key (hut) references hut (id));
        create view names as select name from hut;
        create sequence tickets;
        """
    )
    about = inspect(engine)
    assert "public" in about.get_schema_names()
    assert sorted(about.get_table_names()) == ["hut", "stay"]
    assert (about.get_view_names(), about.get_sequence_names()) == (["names"], ["tickets"])
    assert "select name from hut" in about.get_view_definition("names")
    assert (about.has_table("hut"), about.has_table("missing")) == (True, False)
    assert about.get_table_comment("hut") == {"text": "huts"}
    assert about.get_unique_constraints("hut") == [{"name": "one_name", "column_names": ["name"]}]
    assert about.get_indexes("hut") == []
    assert [column["name"] for column in about.get_columns("names")] == ["name"]

    metadata = MetaData()
    metadata.reflect(engine)
    hut, stay = metadata.tables["hut"], metadata.tables["stay"]
    described = [(c.name, type(c.type).__name__, c.nullable, c.primary_key, c.comment) for c in hut.columns]
    assert described[1:] == [
        ("name", "VARCHAR", False, False, "as signed"),
        ("facts", "VARIANT", True, False, None),
    ]
    assert (hut.c.id.primary_key, hut.c.id.identity.start, hut.c.id.identity.increment) == (True, "10", "5")
    assert (hut.c.name.type.length, stay.c.paid.type.precision, stay.c.paid.type.scale) == (20, 8, 2)
    assert str(stay.c.paid.server_default.arg) == "0"
    assert stay.c.hut.references(hut.c.id)


class Base(DeclarativeBase):
    pass


class Hut(Base):
    __tablename__ = "hut"
    id: Mapped[int] = mapped_column(Sequence("hut_ids"), primary_key=True)
    name: Mapped[str] = mapped_column(String(20))
    stays: Mapped[list["Stay"]] = relationship()


class Stay(Base):
    __tablename__ = "stay"
    id: Mapped[int] = mapped_column(Sequence("stay_ids"), primary_key=True)
    hut: Mapped[int] = mapped_column(ForeignKey("hut.id"))
    paid: Mapped[Decimal] = mapped_column(Numeric(8, 2))


def test_the_orm_commits_and_rolls_back(engine):
    Base.metadata.create_all(engine)
    with Session(engine) as session:
        session.add(Hut(name="Col", stays=[Stay(paid=Decimal("1.50")), Stay(paid=Decimal("2.25"))]))
        session.commit()
        session.scalars(select(Hut)).one().name = "Ridge"
        session.flush()
        session.rollback()
        totals = select(Hut.name, func.sum(Stay.paid)).join(Hut.stays).group_by(Hut.name)
        assert session.execute(totals).all() == [("Col", Decimal("3.75"))]
    Base.metadata.drop_all(engine)
    assert inspect(engine).get_table_names() == []


def test_pandas_writes_and_reads_through_it(engine):
    frame = pandas.DataFrame({"n": [1, 2], "s": ["a", "b"]})
    for _ in range(2):
        frame.to_sql("t", engine, index=False, if_exists="replace")
    assert pandas.read_sql_table("t", engine).sort_values("n").values.tolist() == frame.values.tolist()
