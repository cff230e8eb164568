import pytest
from builds import built, each_profile, each_target

from kummergen.driver.pipeline import build


@pytest.mark.slow
@pytest.mark.sampled
@each_profile
@each_target
def test_a_build_with_another_builds_kernels_has_the_same_bytes(target, profile):
    whole, part = built(target, profile), built(target, profile, features=("verify",))
    assert {*map(id, whole.programs[0].kernels)} & {*map(id, part.programs[0].kernels)}
    assert part.files == build(part.request, check=False).files
