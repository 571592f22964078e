"""Each row of the built claims page keeps its verdict, and the page shows every row."""

import re

import pytest

from book.claims import CLAIMS, Verdict, rows
from onlinelearn._base.shipped_files import shipped

EXPECTED = {
    Verdict.REPRODUCED: """
        committee_error committee_integrals committee_limit committee_specialises committee_curve
        committee_plateau_length committee_asymmetry committee_fixed_point committee_fixed_error
        committee_geometry committee_escape committee_modes committee_eta_max committee_converges
        committee_decay rbf_error rbf_first_order rbf_has_no_limit rbf_four_phases rbf_overlaps
        rbf_symmetry_of_start rbf_signed_teacher rbf_spare_plateau rbf_spare_convergence
        rbf_pruning_and_sharing rbf_no_cancelling rbf_fixed_point rbf_modes rbf_rates_against_K
        rbf_two_thirds rbf_variances_against_N rbf_local_minima rbf_escape
    """,
    Verdict.CORRECTED: """
        committee_motion committee_plateau_height committee_start committee_four_variables
        rbf_second_order rbf_phase_times rbf_three_regimes rbf_zero_mean_targets rbf_unstable_modes
        rbf_random_teacher rbf_narrow_units rbf_overlap_variances rbf_size_of_variances
        rbf_fluctuations rbf_simulated_error rbf_simulated_overlaps rbf_simulated_variances
    """,
    Verdict.NOT_REPRODUCED: """
        rbf_normalised_overlaps rbf_zero_mean_weights rbf_centres_coincide rbf_wide_units
        rbf_weight_variances rbf_variances_against_task
    """,
    Verdict.INCONCLUSIVE: "rbf_subsymmetric_phases rbf_variances_against_start",
}
VERDICTS = {name: verdict for verdict, names in EXPECTED.items() for name in names.split()}

# A broken check would also fail to bear a claim out, so such rows keep their evidence too: numbers
# that the row gives in this order, in whatever words.
EVIDENCE = {
    "rbf_normalised_overlaps": [0.187, 0.333, 0.438],
    "rbf_local_minima": [2, 24, 7.6e-4],
    "rbf_subsymmetric_phases": [5400, 3200],
    "rbf_zero_mean_weights": [13_000, 0, 0.1, 13_000, -0.05, 0.05],
    "rbf_centres_coincide": [0.9, 0.102],
    "rbf_escape": [460, 220, 120],
    "rbf_wide_units": [52.3, 59.7, 78, 128, 277],
    "rbf_weight_variances": [150],
    "rbf_variances_against_start": [0.06, 0.073],
    "rbf_variances_against_task": [0.09, 0.06],
}


def numbers_in(text):
    plain = text.translate(str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789"))
    plain = re.sub(r"\s×\s10", "e", re.sub(r"(?<=\d),(?=\d)", "", plain))
    return [float(word) for word in re.findall(r"-?\d+(?:\.\d+)?(?:e-?\d+)?", plain)]


def parts_of(row):
    """The text of each labelled paragraph of a row, by its label."""
    pairs = (paragraph.get_text().partition(":") for paragraph in row("p"))
    return {label: text.strip() for label, _, text in pairs}


@pytest.mark.slow
@pytest.mark.parametrize("name", CLAIMS)
def test_the_verdict_follows_from_the_numbers(name, parsed):
    row = parsed("reference/claims.html").find(id=rows._label(name))
    verdict, parts = Verdict(row.find(class_="sd-badge").get_text()), parts_of(row)
    ours = parts["Ours"]
    assert verdict is VERDICTS[name], ours
    assert not re.search(r"\b(nan|never)\b", ours)
    if verdict is Verdict.CORRECTED:
        assert parts["Correction"]
    if name in EVIDENCE or verdict in (Verdict.NOT_REPRODUCED, Verdict.INCONCLUSIVE):
        remaining = iter(numbers_in(ours))
        assert all(number in remaining for number in EVIDENCE[name]), ours


def test_the_page_shows_every_claim():
    page = (shipped("book") / "reference" / "claims.md").read_text(encoding="utf-8")
    assert tuple(re.findall(r'section\("(.+)"\)', page)) == rows.SECTIONS
    assert {claim.section for claim in CLAIMS.values()} == set(rows.SECTIONS)
    assert CLAIMS.keys() == VERDICTS.keys()


def test_numbers_are_shown_as_in_print():
    shown = rows.shown([12_345, -0.04364, 7.57e-4], 2)
    assert shown == "12,000, −0.044 and 7.6\u00a0×\u00a010⁻⁴"
    assert numbers_in(shown) == [12_000, -0.044, 7.6e-4]
    assert (rows.span([0.901, 0.899]), rows.span([3, 1, 2])) == ("0.9", "1 to 3")
