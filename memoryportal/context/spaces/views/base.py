from typing import Any, ClassVar

from memoryportal.context.models.spaces import Space, SpaceRight
from memoryportal.context.spaces import access, roles
from policies.views.base import Page

TEMPLATES = "context/spaces"


class SpacePage(Page):
    """A page of the space that the URL names."""

    right: ClassVar[SpaceRight] = SpaceRight.READ
    space: Space

    def prepare(self) -> None:
        self.space = access.get_space(self.actor, self.kwargs["space_id"], self.right)
        super().prepare()

    def url(self, suffix: str = "") -> str:
        return self.space.get_absolute_url() + suffix

    @property
    def list_url(self) -> str:
        host = self.space.organization
        return f"{host.get_absolute_url() if host else ''}/spaces"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        held = roles.ROLES[self.space.role]
        return super().get_context_data(
            space=self.space,
            here=self.url(),
            list_url=self.list_url,
            level=self.space.organization,
            may_edit=SpaceRight.EDIT in held,
            may_manage=SpaceRight.MANAGE in held,
            **context,
        )
