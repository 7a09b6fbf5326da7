from typing import Any, ClassVar

from django.urls import reverse

from memoryportal.spaces import access, roles
from memoryportal.spaces.models import Space, SpaceRight
from policies.views.base import Page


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
        owner = self.space.organization
        return owner.page_url("spaces") if owner else reverse("spaces")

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
