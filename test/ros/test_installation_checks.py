import os

import pytest

from vfss_ros.ros import installation_checks, qos

ROOMY = qos.large_image_profile().read_text()


@pytest.fixture
def findings(tmp_path, monkeypatch):
    """Checks a machine whose kernel is tuned, and returns what is not in order."""
    variables = {name: os.environ[name] for name in ["AMENT_PREFIX_PATH"]}
    monkeypatch.setattr(os, "environ", variables)
    monkeypatch.setattr(installation_checks, "KERNEL", tmp_path)
    monkeypatch.setattr(installation_checks, "SHARED_BYTES", 0)
    for setting in ("rmem_default", "rmem_max"):
        (tmp_path / setting).write_text(f"{installation_checks.BUFFER_BYTES}\n")

    def check(profile=ROOMY, middleware="rmw_fastrtps_cpp", **more):
        monkeypatch.setattr("rclpy.utilities.get_rmw_implementation_identifier", lambda: middleware)
        if profile is not None:
            (tmp_path / "profile.xml").write_text(profile)
            variables[qos.PROFILE_VARIABLE] = str(tmp_path / "profile.xml")
        variables.update(more)
        return [" ".join(found) for found in installation_checks.check_dds() if found.level != "ok"]

    return check


def test_the_shipped_profile_on_a_tuned_machine_needs_nothing(findings):
    assert findings() == []


@pytest.mark.parametrize(
    ("profile", "variables", "start", "fix"),
    [
        (None, {}, "advice a best-effort camera", f"export {qos.PROFILE_VARIABLE}="),
        (None, {"ROS_LOCALHOST_ONLY": "1"}, "advice the node or a camera", "export"),
        (ROOMY.replace("33554432", "524288"), {}, "advice the profile", "copy the transports"),
        (ROOMY[:500], {}, "fault the profile", "mend it"),
        (None, {"FASTRTPS_DEFAULT_PROFILES_FILE": "/no/such"}, "fault the profile /no", "mend it"),
    ],
    ids=["none", "confined", "small", "cut", "absent"],
)
def test_a_profile_that_loses_frames_is_named(findings, profile, variables, start, fix):
    (found,) = findings(profile, **variables)
    assert found.startswith(start)
    assert fix in found


@pytest.mark.parametrize(
    ("known", "exported", "read"),
    [("FASTRTPS", "FASTDDS", False), ("FASTDDS", "FASTDDS", True), ("FASTDDS", "FASTRTPS", True)],
)
def test_a_profile_counts_only_under_a_name_that_is_read(
    findings, monkeypatch, known, exported, read
):
    monkeypatch.setattr(qos, "PROFILE_VARIABLE", f"{known}_DEFAULT_PROFILES_FILE")
    variables = {f"{exported}_DEFAULT_PROFILES_FILE": str(qos.large_image_profile())}
    assert (findings(None, **variables) == []) == read


@pytest.mark.parametrize(
    ("middleware", "setting"),
    [("rmw_fastrtps_cpp", "rmem_default"), ("rmw_cyclonedds_cpp", "rmem_max")],
)
def test_a_small_socket_buffer_gets_its_command(findings, tmp_path, middleware, setting):
    (tmp_path / setting).write_text("212992\n")
    (found,) = findings(middleware=middleware)
    assert f"sudo sysctl net.core.{setting}=16777216" in found


def test_too_little_shared_memory_is_named(findings, monkeypatch):
    monkeypatch.setattr(installation_checks, "SHARED_BYTES", 2**60)
    (found,) = findings()
    assert "--shm-size" in found
