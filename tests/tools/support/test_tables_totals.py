"""Totals are set aside, real rows stay, and what is in doubt is said. In the tables here, a mark starts some rows.

A row marked - must be set aside, and one marked ? must stay and be named as doubtful. One marked ~ must just stay.
"""

import csv
import io
from textwrap import dedent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vitrina.tools.support.tables.engine import connect, outline
from vitrina.tools.support.tables.engine.grid import Grid
from vitrina.tools.support.tables.engine.totals import find_totals


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("totals") / "cells.csv"

    def check(text):
        lines = dedent(text).strip().splitlines()
        marks = [line[0] if line[0] in "-?~" else "" for line in lines]
        rows = list(csv.reader(io.StringIO("\n".join(line.lstrip("-?~") for line in lines)), delimiter=";"))
        grid = Grid(connection, len(rows[0]), first=0)
        grid.fill(iter(rows), scratch, keep_empty=False)
        totals, doubtful = find_totals(outline.read_outline(grid))
        found = dict.fromkeys((row.number for row in doubtful), "?") | {row.number: "-" for row in totals}
        judged = [found.get(at, "") for at in range(len(lines))]
        judged = [
            "~" if mark == "~" and verdict != "-" else verdict for mark, verdict in zip(marks, judged, strict=True)
        ]
        assert [verdict + line.lstrip("-?~") for verdict, line in zip(judged, lines, strict=True)] == lines

    with connect(10**9, threads=1) as connection:
        yield check


TABLES = {
    "percentages beside the total": """
        Norte;600,00;60,0%;3,1%
        Sur;300,00;30,0%;-1,2%
        Este;100,00;10,0%;0,4%
        -Total España;1.000,00;100,0%;1,5%""",
    "a rounded total": """
        Ventas;1.033,33
        Compras;2.033,33
        Ventas;533,33
        Taller;700,00
        -TOTAL GASTOS;4.300,00""",
    "the subtotals of Calc": """
        Norte;Ana;1.200,50
        Norte;Luis;800,25
        -Norte Resultado;;2.000,75
        Sur;Pau;100,10
        Sur;Mar;200,20
        -Sur Resultado;;300,30
        -Total Resultado;;2.301,05""",
    "a subtotal of one row": """
        Norte;Ana;1.200,50
        Norte;Luis;800,25
        -Norte;Total Norte;2.000,75
        Centro;Eva;3.000,00
        -Centro;Total Centro;3.000,00
        Sur;Pau;100,10
        Sur;Mar;200,20
        -Sur;Total Sur;300,30
        -;Total general;5.301,05""",
    "a group of one row without a subtotal": """
        Centro;Eva;3000
        Sur;Pau;100
        Sur;Mar;200
        -Sur;Total;300
        Este;Ana;50
        Este;Pol;40
        -Este;Total;90""",
    "a bank statement": """
        01/03/2026;Opening balance;;;1000.00
        02/03/2026;Groceries;45.20;;954.80
        03/03/2026;Chemist;14.80;;940.00
        04/03/2026;TOTAL STATION 114;60.00;;880.00
        05/03/2026;Salary;;1800.00;2680.00
        06/03/2026;Card payment;120.00;;2560.00
        -;Totals;240.00;1800.00;2560.00""",
    "a pivot table with totals both ways": """
        Tea;10;20;;30
        Rye;5;;7;12
        ~Milk;15;20;7;42
        Jam;1;2;3;6
        -Grand Total;31;42;17;90""",
    "a compact pivot table": """
        -North;300
        Ana;100
        Luis;200
        -Centre;45
        Eva;45
        -South;70
        Pau;30
        Mar;40
        -Grand Total;415""",
    "a budget whose subtotals have no label": """
        -Personal;61500;59000
        -Salarios;52000;50000
        Docentes;40000;39000
        Conserjes;12000;11000
        -Formación;9500;9000
        Cursos;7000;6800
        Libros;2500;2200
        -Edificio;8300;9100
        Luz;5100;6000
        Agua;3200;3100""",
    "a budget with headings and nested subtotals": """
        Einnahmen;
        Beiträge;1.200
        Spenden;300
        -Zwischensumme;1.500
        Zuschuss Stadt;2.000
        Zuschuss Land;500
        -Zwischensumme;2.500
        -Summe Einnahmen;4.000
        Ausgaben;
        Miete;2.400
        Strom;600
        -Gesamtausgaben;3.000
        -Überschuss;1.000""",
    "an income statement": """
        Products;$9,000;$8,000
        Services;$3,000;$2,500
        -Total revenue;$12,000;$10,500
        Materials;$4,000;$3,800
        Freight;$500;$400
        -Total cost of sales;$4,500;$4,200
        -Gross profit;$7,500;$6,300
        Wages;$3,000;$2,900
        Rent;$1,000;$1,000
        -Total expenses;$4,000;$3,900
        -Net income;$3,500;$2,400""",
    "grades with statistics": """
        Anna;7,5;6;8
        Max;5;NP;6,5
        Núria;9;8,5;7
        Pere;4,25;7;5
        -Mitjana;6,44;7,17;6,63
        -Màxim;9;8,5;8
        -Mínim;4,25;6;5""",
    "an average of whole numbers": """
        1;Ana;7
        2;Bob;8
        3;Eva;6
        -;Class average;7""",
    "an invoice": """
        Cable;2;4.50;9.00
        Plug;3;2.00;6.00
        Lamp;1;25.00;25.00
        -Subtotal;;;40.00
        VAT 21%;;;8.40
        -Total due;;;48.40""",
    "a total on top": """
        -Catalunya;7.901.963;947
        Barcelona;5.797.356;311
        Girona;809.266;221
        Lleida;446.793;231
        Tarragona;848.548;184""",
    "a total on top of subtotals below": """
        -Gesamt;;370
        Nord;Ana;100
        Nord;Udo;200
        -Nord;;300
        Süd;Pia;30
        Süd;Max;40
        -Süd;;70""",
    "a category that sums the others": """
        2024;Men;410
        2024;Women;432
        -2024;Total;842
        2025;Men;415
        2025;Women;440
        -2025;Total;855""",
    "negative amounts": """
        Sales;1,250.00
        Refunds;(200.50)
        Fees;-49.50
        -合計;1,000.00""",
    "a company called Total": """
        Shell;UK;125
        BP;UK;150
        ?Total;France;275
        Eni;Italy;90
        -Total;;640""",
    "a company called Total, last and adding up": """
        Shell;UK;120
        Eni;Italy;80
        ?Total;France;200""",
    "a film": """
        Alien;1979;117
        ~Total Recall;1990;113
        Heat;1995;170""",
    "a value that is the sum above": """
        Rent;1200.50
        Food;300.25
        ~Car;1500.75
        Gym;40""",
    "a last value that is the sum above": """
        Rent;1200.50
        Food;300.25
        Gym;99.99
        ?Car;1600.74""",
    "a missing cell beside a chance sum": """
        Ana;Leeds;10
        Bob;York;20
        ~Eva;;30
        Dan;Hull;15""",
    "a series that doubles": "\n".join(f"~day {at};{figure}" for at, figure in enumerate([1, 1, 2, 4, 8, 16, 32, 64])),
    "a total that does not add up": """
        Ventas;1000
        Compras;2000
        Taller;500
        ?Total gastos;3900""",
    "a last row of figures alone": """
        Tea;A;10
        Rye;B;25
        Jam;A;12
        ?;;99""",
    "products called Total, of which one column adds up": """
        ~Colgate Total;3;2.5
        Soap;4;1.2
        Shampoo;1;3.9
        ~Total Care Mouthwash;8;4.1""",
    "quarters, of which the last is open": """
        Jan;105
        Feb;120
        Mar;130
        ?Q1;355
        Apr;90
        May;110
        Jun;115
        ?Q2;315
        Jul;70""",
    "a total of times": """
        Ana;7:30
        Bob;6:00
        ?Total;13:30""",
    "an average to one decimal": """
        Lena;2;1
        Max;3;2
        Tim;1;4
        Mia;2;2
        -Durchschnitt;2,0;2,3""",
    "a whole that has a name of its own": """
        -World;8045;105400
        China;1410;17700
        India;1428;3730
        USA;335;26950
        Rest;4872;57020""",
    "a rating called Average": """
        Excellent;40
        Good;20
        ?Average;30""",
    "a nutrient": """
        Protein;5
        Fibre;3
        ?Total fat;8
        Sodium;1
        ~Total sugars;12""",
    "a last value near the mean": "A;12.1\nB;12.3\nC;12.4\nD;12.2\nE;12.3",
    "a row after the total": """
        Tea;10
        Rye;25
        -Total;35
        ?Last year;31""",
}


@pytest.mark.parametrize("name", TABLES)
def test_everyday_tables_lose_their_totals_and_keep_their_data(check, name):
    check(TABLES[name])


LABELS = ["Total", "TOTAL {}", "{} subtotal", "Suma {}", "Zwischensumme", "Итого", "小計", "Samtals {}", ""]


@st.composite
def reports(draw):
    """A report of sales by seller, with totals of any kind in any place. Some sellers only look like totals."""
    random = draw(st.randoms(use_true_random=True))
    grouped, on_top, grand_on_top, comma, rounded = (draw(st.booleans()) for _ in range(5))
    label, grand_label = draw(st.sampled_from(LABELS)), draw(st.sampled_from([*LABELS, None]))
    extras = draw(st.lists(st.sampled_from(["units", "share", "mean"]), unique=True))
    groups = {
        zone: [random.uniform(100, 9000) for _ in range(random.randint(3 if zone < "C" else 1, 6))]
        for zone in ["Alba", "Brea", "Cala", "Duna"][: random.randint(2, 4)]
    }
    groups = {zone: amounts if rounded else [round(each, 2) for each in amounts] for zone, amounts in groups.items()}
    everything = [amount for amounts in groups.values() for amount in amounts]

    def line(mark, zone, name, amounts):
        def written(figure):
            return f"{figure:,.2f}".translate(str.maketrans(",.", ".,") if comma else {})

        beside = {
            "units": str(sum(int(amount) % 37 + 1 for amount in amounts)),
            "share": written(100 * sum(amounts) / sum(everything)) + "%",
            "mean": written(sum(amount % 50 for amount in amounts) / len(amounts)),
        }
        return mark + ";".join([zone, name, written(sum(amounts)), *(beside[extra] for extra in extras)])

    lines = []
    for zone, amounts in groups.items():
        sellers = [line("", zone, f"Seller {zone}{at}", [amount]) for at, amount in enumerate(amounts)]
        if len(amounts) > 2 and random.random() < 0.3:
            sellers[1] = line("~", zone, random.choice(["Total", "Total Wine", "Media", "Max"]), amounts[1:2])
        subtotal = [line("-", zone, label.format(zone), amounts)] if grouped else []
        if label.startswith("Samtals") and grouped:
            subtotal = [line("-", label.format(zone), "", amounts)]
        lines += subtotal + sellers if on_top else sellers + subtotal
    grand = [] if grand_label is None else [line("-", grand_label.format("2026"), "", everything)]
    return "\n".join(grand + lines if grand_on_top else lines + grand)


@settings(max_examples=80)
@given(reports())
def test_any_report_loses_exactly_its_totals(check, report):
    check(report)


@settings(max_examples=40)
@given(st.randoms(use_true_random=True), st.sampled_from([2, 5, 20, 1000]), st.integers(1, 4), st.integers(3, 25))
def test_no_row_of_random_data_is_set_aside(check, random, largest, width, height):
    def line(at):
        town = random.choice(["Leeds", "York", "Hull", "Bath", ""])
        return ";".join([f"~name {at}", town, *(str(random.randrange(largest)) for _ in range(width))])

    check("\n".join(map(line, range(height))))


@pytest.mark.parametrize("label", ["Total", ""])
def test_a_long_table_is_judged_by_the_rows_that_stand_out(check, monkeypatch, label):
    monkeypatch.setattr(outline, "SHORT", 50)
    lines, total = [], 0
    for zone in range(5):
        amounts = [(zone + 7) * at * at % 997 + 1 for at in range(60)]
        lines += [f"zone {zone};seller {at};{amount}" for at, amount in enumerate(amounts)]
        lines.append(f"-zone {zone};{label};{sum(amounts)}")
        total += sum(amounts)
    check("\n".join([f"-Samtals;;{total}", *lines]))


def test_totals_that_are_too_many_to_check_all_stay_and_are_doubtful(check, monkeypatch):
    monkeypatch.setattr(outline, "SHORT", 10)
    monkeypatch.setattr(outline, "MAX_MARKED", 5)
    check("\n".join(f"{year};Men;41\n{year};Women;{year}\n?{year};Total;{year + 41}" for year in range(2000, 2010)))
