"""The lifecycle node that segments: its states, parameters and diagnostics."""

import threading
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.msg import Transition
from rcl_interfaces.msg import SetParametersResult
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter

from vfss_ros.errors import VfssError, explain
from vfss_ros.ros.dispatcher import Dispatcher
from vfss_ros.ros.main import MAIN_THREAD
from vfss_ros.ros.memory import MemoryTrimmer
from vfss_ros.ros.meters import STEADY
from vfss_ros.ros.outputs.bond import Bond
from vfss_ros.ros.outputs.diagnostics import Health, health_to_diagnostics
from vfss_ros.ros.parameters import change_settings, declare_settings
from vfss_ros.ros.resources import NodeResources
from vfss_ros.ros.services.handlers import ServiceHandlers
from vfss_ros.ros.services.server import ServiceServer, run_elsewhere
from vfss_ros.ros.settings import to_parameter_value
from vfss_ros.ros.vocabulary_file import vocabulary_path
from vfss_ros.vocabulary.store import Corrections, change_corrections, load_corrections


class SegmentNode(LifecycleNode):
    """Configuring loads the models and activating opens the cameras."""

    def __init__(self) -> None:
        super().__init__("vfss")
        self.settings = declare_settings(self)
        self.add_on_set_parameters_callback(self._on_parameters)
        self.resources: NodeResources | None = None
        self.dispatcher: Dispatcher | None = None
        self._trimmer = MemoryTrimmer()
        self._ready = threading.Event()  # Set unless the node is starting, or loading its models.
        if not self.settings.autostart:
            self._ready.set()
        self._server = ServiceServer(self, self._ready)
        self._server.serve(ServiceHandlers(self))
        self._idle_health = Health("unconfigured")
        self._bond = None if self.settings.autostart else Bond(self)
        # rclpy would load the models in the executor, and answer nothing else meanwhile.
        service = self._service_change_state
        service.callback = partial(self._change_state, service.callback)
        service.callback_group = ReentrantCallbackGroup()
        service.callback_group.add_entity(service)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.create_timer(1.0, self._diagnose, clock=STEADY)
        self.create_timer(1.0, self._trimmer.trim, clock=STEADY)

    def start(self) -> None:
        """Configure and activate, unless a lifecycle manager will."""
        if self.settings.autostart:
            for trigger in (self.trigger_configure, self.trigger_activate):
                if trigger() != TransitionCallbackReturn.SUCCESS:
                    raise VfssError("the node did not start")
            self._ready.set()

    def stop(self) -> None:
        """Release everything, and the requests that wait."""
        self.on_cleanup()
        self._ready.set()

    def set_corrections(self, corrections: Corrections) -> None:
        """Set the parameters `pins` and `blocks`."""
        lists = corrections._asdict().items()
        changes = [Parameter(name, value=to_parameter_value(names)) for name, names in lists]
        if not (result := self.set_parameters_atomically(changes)).successful:
            raise VfssError(result.reason)

    def on_configure(self, _: LifecycleState) -> TransitionCallbackReturn:
        """Load the models."""
        self.get_logger().info("loading the models; the very first time, this takes minutes")
        self._trimmer.trim()
        try:
            stored = load_corrections(path := vocabulary_path(self, self.settings))
            if any(stored):
                self.get_logger().info(f"pins {stored.pins} and blocks {stored.blocks} from {path}")
                self.set_corrections(self.settings.corrections.plus(stored))
            self.resources = NodeResources(self, self.settings)
            self.resources.apply(self.settings)  # They may have changed meanwhile.
        except Exception as error:  # noqa: BLE001 (rclpy would swallow it without a word)
            self.get_logger().error(explain(error))
            self.on_cleanup()
            self._idle_health = Health("unconfigured", errors=(explain(error),))
            return TransitionCallbackReturn.FAILURE
        self._idle_health = Health("inactive")
        status = self.resources.stream.status
        self.get_logger().info(f"loaded profile {status.profile} on {status.device}")
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, _: LifecycleState) -> TransitionCallbackReturn:
        """Begin to segment."""
        assert self.resources is not None
        self.dispatcher = Dispatcher(self, self.resources)
        if self._bond:
            self._bond.form()
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, _: LifecycleState | None = None) -> TransitionCallbackReturn:
        """Stop segmenting, but keep the models and the ids."""
        if self._bond:
            self._bond.release()
        if self.dispatcher is not None:
            self.dispatcher.close()
            self.dispatcher = None
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, _: LifecycleState | None = None) -> TransitionCallbackReturn:
        """Release everything, from whatever state."""
        self.on_deactivate()
        if self.resources is not None:
            self.resources.close()
            self._trimmer.retire(self.resources.stream)
            self.resources = None
            self._trimmer.trim()
        self._idle_health = Health("unconfigured")
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_error = on_cleanup

    async def _change_state(self, change: Any, request: Any, response: Any) -> Any:
        """Serve the lifecycle with rclpy's own `change`, but load in the main thread."""

        def attempt() -> Any:
            try:
                return change(request, response)
            except RuntimeError as error:  # how rclpy meets an invalid transition
                self.get_logger().error(explain(error))
                return response

        if not await self._server.wait_until_ready():
            return response
        label, number = request.transition.label, request.transition.id
        if not (label == "configure" if label else number == Transition.TRANSITION_CONFIGURE):
            return attempt()
        self._ready.clear()
        answer = await run_elsewhere(self, MAIN_THREAD.put, attempt)
        self._ready.set()
        return answer

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            loaded = self.resources is not None or not self._ready.is_set()
            changed = change_settings(self.settings, parameters, loaded=loaded)
            if self.resources is not None:
                self.resources.check(changed)
            path = vocabulary_path(self, changed)
            change_corrections(path, self.settings.corrections, changed.corrections)
        except VfssError as error:
            return SetParametersResult(successful=False, reason=str(error))
        if self.resources is not None:
            self.resources.apply(changed)
        self.settings = changed
        return SetParametersResult(successful=True)

    def _diagnose(self) -> None:
        idle = self._idle_health if self._ready.is_set() else Health("loading the models")
        health = self.dispatcher.check() if self.dispatcher else idle
        self._diagnostics.publish(health_to_diagnostics(health, self))
