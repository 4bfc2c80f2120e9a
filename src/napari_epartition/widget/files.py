"""Saving and loading settings."""

from collections.abc import Callable
from dataclasses import replace

from ..runtime.words import significant
from ..settings.kinds import AUTO, NONE
from ..settings.options import Settings, changed
from .controls import ask_to_open, ask_to_save, group, row
from .form import Form
from .output import Output
from .shell import Shell


class SettingsPanel:
    def __init__(
        self,
        shell: Shell,
        form: Form,
        output: Callable[[], Output | None],
    ) -> None:
        self.shell = shell
        self.form = form
        self._output = output
        self.widget = group(
            row(
                shell.button(
                    "Save settings",
                    "Write the settings to a file, with the content and size that were chosen.",
                    self.save,
                ),
                shell.button("Load settings", "Fill in the form from a settings file.", self.load),
            ),
            labels=False,
        )

    def settings(self, *, for_several_channels: bool = False) -> Settings:
        """The form's, with what it leaves open as the last run on this image chose it.

        What was chosen for one channel's file says nothing of all channels together.
        """
        state = self.form.state
        if state.image is None:
            return changed(Settings(), state.keywords())
        if state.guides:
            roles = " and ".join(state.guides)
            raise ValueError(f"Settings cannot hold other layers: first set the {roles} to none")
        order = self.form.order()
        if for_several_channels and order.request().image.sizes["C"] == 1:
            return changed(Settings(), state.keywords())
        settings = order.settings_for_files()
        output = self._output()
        if not output or output.origin.guides or output.origin.layer is not state.image:
            return settings
        plan = output.segmentation.plan
        if settings.content not in (AUTO, plan.content):
            return settings
        size = significant(plan.size * order.request().image.pixel, 6)
        settings = replace(settings, content=plan.content, size=settings.size or size)
        if settings.nuclei is not None:
            return settings
        if plan.nuclei is None:
            return replace(settings, nuclei=NONE)
        (channel,) = plan.nuclei.channels
        numbers = order.source.numbers
        nucleus_size = settings.nucleus_size or significant(plan.nuclei.size / plan.size * size, 6)
        return replace(
            settings, nuclei=numbers[channel] if numbers else channel, nucleus_size=nucleus_size
        )

    def save(self) -> None:
        settings = self.settings()
        if path := ask_to_save(self.widget.native, "Save settings", "settings.toml"):
            settings.save(path, overwrite=True)
            self.shell.say(f"Saved {path.name}.")

    def load(self) -> None:
        if path := ask_to_open(self.widget.native, "Load settings", "*.toml"):
            self.shell.say("\n".join(self.form.show(Settings.load(path))))
