"""Printed numbers: their precision, and their pairing by words."""

import pytest

from rparity.compare.tolerance import Tolerance
from rparity.printed.matching import Matching
from rparity.printed.order import reranked
from rparity.printed.reading import Author, Piece, read_lines


def statuses(r, port, r_code="cat(x)", port_code="print(x)", literals=()):
    authors = Author(r_code, literals), Author(port_code, ())
    theirs = read_lines([Piece(r, r_code, 0)], *authors)
    ours = read_lines([Piece(port, port_code, 0)], *authors[::-1])
    return [match.status for match in Matching(theirs, ours, [], {0: Tolerance()}).matches]


@pytest.mark.parametrize(
    ("r", "port", "status"),
    [
        ("mean 12.34568", "mean 12.345678912", "agree"),
        ("mean 12.34568", "mean 12.35", "agree"),
        ("mean 12.34568", "mean 12.34", "differ"),
        ("mean 12.50", "mean 12.503", "agree"),
        ("mean 0.5", "mean 0.52", "differ"),
        ("n 12", "n 12.4", "differ"),
        ("n 2500000", "n 2500002", "differ"),
        ("total 1,234,567.5", "total 1234567.5", "agree"),
        ("total 38996062.25", "total 38,996,060.00", "differ"),
        ("total 38996062.25", "total 38,996,062.31", "differ"),
        ("total 38996062.25", "total 38,996,062.26", "agree"),
        ("share 12.34%", "share 0.1234", "agree"),
        ("change -1.234", "change 1.234", "differ"),
        ("p 0.08923", "p 0.09", "coarse"),
        ("p 1.2e-05", "p 0.000", "coarse"),
        ("p 1.234e-20", "p 1.234e-30", "differ"),
        ("p < 2.2e-16", "p 3.1e-40", "agree"),
        ("p < 2.2e-16", "p 0.0312", "differ"),
        ("worst < 5", "worst > 5", "differ"),
        ("mean NA", "mean nan", "agree"),
        ("mean NA", "mean 0.0", "differ"),
        ("passed TRUE", "passed False", "differ"),
        ("first visit 2019-03-04", "first visit 2019-04-03", "differ"),
        ("peak 2019-03-04 18:30", "peak 2019-03-04T18:30:12", "agree"),
        ("peak 2019-03-04 18:30", "peak 2019-03-04 17:30", "differ"),
        ("peak 2019-03-04 18:30:05", "peak 2019-03-04 18:30:50", "differ"),
        ("peak 2019-03-04 18:30", "peak 2019-03-04", "coarse"),
        ("peak 2019-03-04", "peak 2019-03-04 00:00:00", "agree"),
        ("flow 12.34 m\u00b3/s", "flow 12.34 m\u00b3/s", "agree"),
        ("mean 1.2345", "all done", "missing"),
    ],
)
def test_a_number_agrees_to_the_last_place_that_both_show(r, port, status):
    assert statuses(r, port, port_code="print(f'{x:.2f} {p:.3f}')") == [status]


def test_ends_that_r_does_not_name_must_have_the_right_names():
    assert statuses("0.1234 0.4567", "lower 0.1234, upper 0.4567") == ["agree", "agree"]
    assert "differ" in statuses("0.1234 0.4567", "upper 0.1234, lower 0.4567")


def test_a_number_stays_with_the_rest_of_its_line():
    r = "      Df  Deviance\nage    1   266.311\n"
    port = "null deviance 276.72 (219 df)\nwithout age: deviance 266.311, LRT 3.1766 on 1 df\n"
    assert statuses(r, port) == ["agree", "agree"]


def test_a_short_number_counts_as_rounded_where_the_code_rounds():
    assert statuses("mean 0.5", "mean 0.52", "cat(round(x, 1))") == ["agree"]
    assert statuses("mean 0.5", "mean 0.52", "cat(round(x, 3))") == ["differ"]


R_LINES = "High: mean 1.2345, sd 0.4561\nPlacebo: mean 3.4567, sd 0.7892\n"


@pytest.mark.parametrize(
    "port",
    [
        "Placebo  std=0.7892  avg=3.4567\nHigh  std=0.4561  avg=1.2345\n",
        "arm          std    mean\nHigh      0.4561  1.2345\nPlacebo   0.7892  3.4567\n",
        "| arm | mean | sd |\n|--|--|--|\n| Placebo | 3.4567 | 0.7892 |\n| High | 1.2345 | 0.4561 |\n",
        "High\nmean 1.2345\nsd 0.4561\nPlacebo\nmean 3.4567\nsd 0.7892\nrows 80\n",
    ],
)
def test_another_layout_or_order_agrees(port):
    assert statuses(R_LINES, port, port_code="print('rows')") == ["agree"] * 4


@pytest.mark.parametrize(
    "port",
    [
        "Placebo: mean 1.2345, sd 0.4561\nHigh: mean 3.4567, sd 0.7892\n",
        "High: sd 1.2345, mean 0.4561\nPlacebo: sd 3.4567, mean 0.7892\n",
        "arm          std    mean\nHigh      1.2345  0.4561\nPlacebo   3.4567  0.7892\n",
        "Placebo\nmean 1.2345\nsd 0.4561\nHigh\nmean 3.4567\nsd 0.7892\n",
        "Low: mean 1.2345, sd 0.4561\nPlacebo: mean 3.4567, sd 0.7892\n",
    ],
)
def test_a_swapped_or_wrong_label_differs(port):
    assert "differ" in statuses(R_LINES, port)


@pytest.mark.parametrize(
    ("port", "status"),
    [("Exposure 7,563.26 on 12 cards", "agree"), ("Exposure 12 on 7,563.26 cards", "differ")],
)
def test_words_before_a_comma_label_the_number_before_them(port, status):
    assert set(statuses("12 cards, exposure 7563.26", port, port_code="print('on')")) == {status}


def test_a_numeric_key_is_a_label():
    assert "differ" in statuses("week 4 1.2345\nweek 8 2.3456\n", "week 8 1.2345\nweek 4 2.3456\n")


def test_the_ends_of_an_interval_cannot_change_places():
    assert statuses("CI 1.234 to 5.678", "CI [1.234, 5.678]") == ["agree"] * 2
    assert statuses("CI 1.234 to 5.678", "CI [5.678, 1.234]") == ["differ"] * 2


def test_a_number_that_stands_in_the_code_is_no_result():
    assert statuses("Table 2, 95% CI: 1.234", "Limit 1.234", literals=["Table 2, 95%% CI: %.3f"]) == ["agree"]


@pytest.mark.parametrize(
    ("r", "port", "verdict"),
    [
        ("educ 6.21 ***\ntenure 2.13 *\n", "tenure 2.13*\neduc 6.21***\n", "agree"),
        ("educ 6.21 ***\ntenure 2.13 *\n", "educ 6.21\ntenure 2.13\n", "agree"),
        ("educ 6.21 ***\ntenure 2.13 *\n", "educ 6.21 ***\ntenure 2.13 **\n", "differ"),
        ("Revenue $81.42K", "Revenue 0.08142 million", "agree"),
        ("Revenue $81.42K", "Revenue $81.42M", "differ"),
        ("Median 12.25 N/mm", "Median 12.25 N/m", "differ"),
        ("Median 12.25 mg/ml", "Median 1225 mg/dl", "agree"),
        ("Median 12.25 +/- 1.5 uM", "Median 12.25 mM (1.5)", "differ"),
        ("Record: 260\nOutliers: 14", "260 records with 14 outliers", "agree"),
        ("Record: 260\nOutliers: 14", "14 records with 260 outliers", "differ"),
        ("Median 12.25 days", "Median 12.25 weeks", "differ"),
        ("Record 123456780000001999", "Record 123456780000001998", "differ"),
        ("Outliers: 13 27", "Outliers: [13, 27]", "agree"),
        ("Outliers: 13 27", "Outliers: [13, 27, 41]", "differ"),
        ("mean 5.234", "mean 5.234 (0.31)", "agree"),
        ("High 1.234\nLow 2.345\n", "High 1.234\nLow 2.345\nScreening 3.456\n", "differ"),
    ],
)
def test_marks_units_and_the_length_of_a_list_count(r, port, verdict):
    code = (
        "cat('Outliers', 'Revenue', 'Median', 'Record', 'mean', 'K', 'million', 'mg/ml', 'mg/dl', 'uM', 'mM')"
    )
    found = set(statuses(r, port, code, code.replace("cat", "print")))
    assert found == {"agree"} if verdict == "agree" else "differ" in found


@pytest.mark.parametrize(
    ("r", "port", "status"),
    [
        ("maize-barley 1.234", "barley-maize 1.234", "differ"),
        ("maize-barley 1.234", "maize vs barley 1.234", "agree"),
        ("Difference, drug A - drug B: 1.234", "Difference, drug B - drug A: 1.234", "differ"),
        ("OR male vs female: 1.234", "OR female vs male: 1.234", "differ"),
        ("Moved north -> south 1234", "Moved south to north 1234", "differ"),
        ("maize vs barley: p = 0.0123", "barley vs maize: p = 0.0123", "agree"),
        ("Correlation height-weight 0.512", "Correlation weight-height 0.512", "agree"),
    ],
)
def test_a_contrast_keeps_its_direction(r, port, status):
    assert statuses(r, port) == [status]


@pytest.mark.parametrize(
    ("r", "port", "agrees"),
    [
        ("AA 12.34\nAa 10.56\naa 7.891\n", "aa: 7.891\nAa: 10.56\nAA: 12.34\n", True),
        ("AA 12.34\nAa 10.56\naa 7.891\n", "Aa 12.34\nAa 10.56\nAa 7.891\n", False),
        ("AA 12.34\nAa 10.56\naa 7.891\n", "aa 12.34\nAa 10.56\nAA 7.891\n", False),
        ("AA 5 1.234\naa 5 2.345\n", "aa 5 2.345\nAA 5 1.234\n", True),
        ("O+ 38.12\nO- 7.123\n", "O- 38.12\nO+ 7.123\n", False),
        ("Rating BBB+ 4.125", "Rating BBB- 4.125", False),
        ("Rating BBB+ 4.125", "Rating BBB 4.125", False),
        ("NORTH 12.34\nSOUTH 10.56\n", "North 12.34\nSouth 10.56\n", True),
    ],
)
def test_case_and_signs_count_where_they_tell_labels_apart(r, port, agrees):
    assert (set(statuses(r, port)) == {"agree"}) == agrees


@pytest.mark.parametrize(
    ("r", "port", "agrees"),
    [
        ("diff 3.293 lwr 0.583 upr 6.002", "diff 3.293 [0.583, 6.002]", True),
        ("diff 3.293 lwr 0.583 upr 6.002", "diff 0.583 [3.293, 6.002]", False),
        ("diff 3.293 lwr 0.583 upr 6.002", "diff 3.293 [6.002, 0.583]", False),
        ("limits: 493.17 506.81", "LCL 493.17 UCL 506.81", True),
        ("limits: 493.17 506.81", "LCL 506.81 UCL 493.17", False),
        ("t = -4.69, df = 76.9", "t(76.9) = -4.69", True),
        ("t = -4.69, df = 76.9", "t(-4.69) = 76.9", False),
        ("mean peak: 8.12\nmean area: 78.5", "means: area 78.5, peak 8.12", True),
        ("mean peak: 8.12\nmean area: 78.5", "means: peak 78.5, area 8.12", False),
        ("educ 0.0827 (0.0055)", "educ: b = 0.0827, se = 0.0055", True),
        ("educ 0.0827 (0.0055)", "educ: b = 0.0055, se = 0.0827", False),
        ("mean 38.6% (39/101)", "39 rows of 101, mean 38.6%", True),
        ("mean 38.6% (39/101)", "38.6 rows of 101, mean 39%", False),
        ("age 1.05 (1.04-1.07)", "age: OR 1.05, CI 1.04 to 1.07", True),
        ("age 1.05 (1.04-1.07)", "age: OR 1.05, CI 1.07 to 1.04", False),
        ("diabetesyes 3.012", "diabetes[T.yes] 3.012", True),
        ("diabetesyes 3.012", "diabetes[T.no] 3.012", False),
        ("rows: 90\nmean time: 617.9", "90 rows, mean time 617.9 ms", True),
        ("Leeds 78 89.7 PASS", "Leeds 78 89.7", False),
    ],
)
def test_numbers_keep_their_places_and_words_in_a_line(r, port, agrees):
    code = "cat('diff', 'lwr', 'upr', 'limits', 'LCL', 'UCL', 'mean', 'rows', 'first', 'df', 't')"
    assert (set(statuses(r, port, code, code.replace("cat", "print"))) == {"agree"}) == agrees


@pytest.mark.parametrize(
    ("r", "right", "wrong"),
    [
        ("Refer when score >= 9", "Rule: score \u2265 9", "Rule: score > 9"),
        ("Refer when score > 9", "Cut-off score: 9", "Cut-off score: 12"),
        ("Mean stay: 5.924", "Average stay: 5.924", "Median stay: 5.924"),
        ("Exports: 1332.5 USD", "Sold abroad: 1332.5 USD", "Sold abroad: 1332.5 EUR"),
        (
            "Group 2: Birch, Elgin, Moy",
            "Sites of group 2: Birch, Elgin, Moy",
            "Sites of group 2: Birch, Elgin",
        ),
        ("Slope 22.761 m3/s per decade", "Slope: 22.761 m3/s a decade", "Slope: 22.761 m3/s per year"),
        ("| MIC | >32 |", "| MIC | >32 |", "| MIC | 32 |"),
        ("Peak 6.172 mg/L at 2.25 h", "Top 6.172 mg/L, time 2.25 h", "Top 2.25 mg/L, time 6.172 h"),
        ("Area 12.345 ha", "Area 12.345 hectares", "Area 12.345 acres"),
        ("Rate 0.1234", "Rate 12.34%", "Rate 0.1234%"),
        ("Out of control: 7 12", "Signals control [7, 12]", "Signals control [3, 7, 12]"),
        ("S01 <0.832", "S01 <0.832", "S01 0.832"),
        ("Area 430.1 hm3", "Area 430.1 hm3", "Area 430.1 km3"),
        ("Stay 168 days, 1931 visits", "Stay 168 days with 1931 visits", "Stay 1931 days with 168 visits"),
        ("Zip 02134", "Zip 02134", "Zip 2134"),
        ("Odds ratio 2.345", "OR 2.345", "Risk ratio 2.345"),
        (
            "east is 1.234 higher than west",
            "east is 1.234 higher than west",
            "west is 1.234 higher than east",
        ),
        ("Deaths: 110 of 140", "140 patients, 110 deaths", "140 deaths, 110 patients"),
        (
            "planplus -0.6721\nplanpro -0.8709",
            "plan[T.pro] -0.8709\nplan[T.plus] -0.6721",
            "plan[T.plus] -0.8709\nplan[T.pro] -0.6721",
        ),
    ],
)
def test_right_values_under_wrong_words_never_agree(r, right, wrong):
    code = "print('Rule Cut-off score Sites group Sold abroad patients deaths Average Median Top time', x)"
    code += "print('hm3 km3 Signals control mg/L h Area hectares acres OR Risk ratio is higher than')"
    typed = (
        "cat('Out of control Area ha Odds ratio is higher than')"
        "cat('Refer when score Mean stay Exports Group Deaths of Slope Peak mg/L h per decade', x)"
    )
    assert set(statuses(r, right, typed, code)) == {"agree"}
    assert set(statuses(r, wrong, typed, code)) != {"agree"}


def test_a_label_that_the_port_uses_twice_is_wrong_once():
    code = "print('age OR', 'smoker OR', x)"
    r = "age OR 1.069\nsmoker OR 2.313"
    assert statuses(r, "age OR 1.069\nage OR 2.313", "cat('age OR', 'smoker OR', x)", code) == [
        "agree",
        "differ",
    ]


@pytest.mark.parametrize(("keys", "is_reranked"), [(1, False), (2, True)])
def test_lines_are_tied_only_in_every_key_of_the_sort(keys, is_reranked):
    author = Author("", ())
    lines = read_lines([Piece("a 7 370.12\nb 6 501.25\nc 6 332.78\nd 5 471.72", "cat(x)", 0)], author, author)
    for line in lines:
        line.sort_keys = keys
    places = {line: (place, 0) for line, place in zip(lines, (0, 2, 1, 3), strict=True)}
    assert bool(list(reranked(places))) == is_reranked
