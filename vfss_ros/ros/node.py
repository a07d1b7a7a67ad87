"""The lifecycle node."""

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter

from vfss_ros.errors import VfssError, explain
from vfss_ros.ros.diagnostics import Health, health_to_diagnostics
from vfss_ros.ros.dispatcher import Dispatcher
from vfss_ros.ros.loaded import Loaded
from vfss_ros.ros.memory import Sweeper
from vfss_ros.ros.parameters import change_settings, declare_settings
from vfss_ros.ros.questions import Questions


class SegmentNode(LifecycleNode):
    """Configuring loads the models and activating opens the cameras. Ids last until cleanup."""

    def __init__(self) -> None:
        super().__init__("vfss")
        self.settings = declare_settings(self)
        self.add_on_set_parameters_callback(self._on_parameters)
        self.loaded: Loaded | None = None
        self.dispatcher: Dispatcher | None = None
        self._sweeper = Sweeper()
        self._questions = Questions(self)
        self._idle_health = Health("unconfigured")
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(1.0, self._diagnose, clock=steady)
        self.create_timer(1.0, self._sweeper.sweep, clock=steady)

    def start(self) -> None:
        """Configure and activate, unless a lifecycle manager will."""
        for trigger in (self.trigger_configure, self.trigger_activate):
            if self.settings.autostart and trigger() != TransitionCallbackReturn.SUCCESS:
                raise VfssError("the node did not start")

    def on_configure(self, _: LifecycleState) -> TransitionCallbackReturn:
        """Load the models."""
        self.get_logger().info("loading the models; the very first time, this takes minutes")
        self._sweeper.sweep()
        try:
            self.loaded = Loaded(self, self.settings)
        except Exception as error:  # noqa: BLE001 (rclpy would swallow it without a word)
            self.get_logger().error(explain(error))
            self._idle_health = Health("unconfigured", errors=(explain(error),))
            return TransitionCallbackReturn.FAILURE
        self._idle_health = Health("inactive")
        status = self.loaded.stream.status
        self.get_logger().info(f"loaded profile {status.profile} on {status.device}")
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, _: LifecycleState) -> TransitionCallbackReturn:
        """Begin to segment."""
        assert self.loaded is not None
        self.dispatcher = Dispatcher(self, self.loaded)
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, _: LifecycleState | None = None) -> TransitionCallbackReturn:
        """Stop segmenting, but keep the models and the ids."""
        if self.dispatcher is not None:
            self.dispatcher.close()
            self.dispatcher = None
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, _: LifecycleState | None = None) -> TransitionCallbackReturn:
        """Release everything, from whatever state."""
        self.on_deactivate()
        if self.loaded is not None:
            self.loaded.close()
            self._sweeper.retire(self.loaded.stream)
            self.loaded = None
            self._sweeper.sweep()
        self._idle_health = Health("unconfigured")
        return TransitionCallbackReturn.SUCCESS

    stop = on_shutdown = on_error = on_cleanup

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            changed = change_settings(self.settings, parameters, loaded=self.loaded is not None)
            if self.loaded is not None:
                self.loaded.apply(changed)
        except VfssError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.settings = changed
        return SetParametersResult(successful=True)

    def _diagnose(self) -> None:
        health = self.dispatcher.check() if self.dispatcher else self._idle_health
        self._diagnostics.publish(health_to_diagnostics(health, self))
