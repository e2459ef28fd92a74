import numpy as np
import pytest
from surface_distance import lookup_tables

from medpodium.score.patterns import surface_areas


@pytest.mark.parametrize("spacing", [(1, 1, 1), (0.5, 0.8, 3), (7, 0.2, 1.3)])
def test_derived_areas_equal_the_official_table(spacing):
    official = lookup_tables.create_table_neighbour_code_to_surface_area(spacing)
    in_their_bit_order = [int(f"{code:08b}"[::-1], 2) for code in range(256)]
    np.testing.assert_allclose(surface_areas(spacing)[in_their_bit_order], official, rtol=1e-14)


def test_a_prism_of_unit_length_has_the_official_outline_lengths():
    official = lookup_tables.create_table_neighbour_code_to_contour_length((0.7, 2))
    in_both_layers = [int(f"{code:04b}"[::-1] * 2, 2) for code in range(16)]
    np.testing.assert_allclose(surface_areas((1, 0.7, 2))[in_both_layers], official, rtol=1e-14)
