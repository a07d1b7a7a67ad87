"""The lifecycle node."""

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter

from vfss_ros.errors import VfssError
from vfss_ros.pipeline import Pipeline, Stream
from vfss_ros.ros.channel import Channel
from vfss_ros.ros.diagnostics import Health, health_to_diagnostics
from vfss_ros.ros.faults import explain
from vfss_ros.ros.outputs import Outputs
from vfss_ros.ros.parameters import change_settings, declare_settings


class SegmentNode(LifecycleNode):
    """Configuring loads the models and activating opens the camera. Ids last until cleanup."""

    def __init__(self) -> None:
        super().__init__("vfss")
        self.settings = declare_settings(self)
        self.add_on_set_parameters_callback(self._on_parameters)
        self._stream: Stream | None = None
        self._channel: Channel | None = None
        self._idle_health = Health("unconfigured")
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.create_timer(1.0, self._diagnose, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def start(self) -> bool:
        """Configure and activate, and return whether both worked."""
        transitions = (self.trigger_configure, self.trigger_activate)
        return all(trigger() == TransitionCallbackReturn.SUCCESS for trigger in transitions)

    def on_configure(self, _: LifecycleState) -> TransitionCallbackReturn:
        """Load the models."""
        self.get_logger().info("loading the models; the very first time, this takes minutes")
        try:
            self._stream = Pipeline(self.settings).stream(live=True)
        except Exception as error:  # noqa: BLE001 (rclpy would swallow it without a word)
            self.get_logger().error(explain(error))
            self._idle_health = Health("unconfigured", errors=(explain(error),))
            return TransitionCallbackReturn.FAILURE
        self._outputs = Outputs(self)
        self._idle_health = Health("inactive")
        status = self._stream.status
        self.get_logger().info(f"loaded profile {status.profile} on {status.device}")
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, _: LifecycleState) -> TransitionCallbackReturn:
        """Begin to segment."""
        assert self._stream is not None
        self._channel = Channel(self, self._stream, self._outputs, self.settings)
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, _: LifecycleState | None = None) -> TransitionCallbackReturn:
        """Stop segmenting, but keep the models and the ids."""
        if self._channel is not None:
            self._channel.close()
            self._channel = None
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, _: LifecycleState | None = None) -> TransitionCallbackReturn:
        """Release everything, from whatever state."""
        self.on_deactivate()
        if self._stream is not None:
            self._stream.close()
            self._stream = None
            self._outputs.close()
        self._idle_health = Health("unconfigured")
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_error = on_cleanup

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            loaded = self._stream is not None
            self.settings = change_settings(self.settings, parameters, loaded=loaded)
        except VfssError as error:
            return SetParametersResult(successful=False, reason=str(error))
        if self._stream is not None:
            self._stream.settings = self.settings
        if self._channel is not None:
            self._channel.settings = self.settings
        return SetParametersResult(successful=True)

    def _diagnose(self) -> None:
        health = self._channel.check() if self._channel else self._idle_health
        self._diagnostics.publish(health_to_diagnostics(health, self))
