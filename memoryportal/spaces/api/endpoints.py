"""The REST routes of spaces."""

from collections.abc import Mapping

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import PolymorphicProxySerializer, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from memoryportal.spaces import access, presenting, roles
from memoryportal.spaces.actions import sharing, sources, spaces
from memoryportal.spaces.api import serializers
from memoryportal.spaces.asking import ask
from memoryportal.spaces.models import SourceKind, Space, SpaceRight
from memoryportal.spaces.validation import read_upload
from policies.access import get_organization, get_repository
from policies.api.base import Endpoint, PageQuery, list_of, serialize_with
from policies.vocabulary import Right

NEW_SOURCE = PolymorphicProxySerializer(
    "NewSpaceSource",
    [serializers.NewSpaceCode, serializers.NewSpaceText],
    resource_type_field_name=None,
)


class Spaces(Endpoint):
    @extend_schema(parameters=[PageQuery], responses=list_of(presenting.SpaceSerializer))
    def get(self, request: Request) -> Response:
        """The spaces that the caller can read."""
        found = access.spaces(self.actor)
        return self.listing(found, serialize_with(presenting.SpaceSerializer))

    @extend_schema(request=serializers.NewSpace, responses={201: presenting.WholeSpaceSerializer})
    def post(self, request: Request) -> Response:
        """Create a space, of an organization or of one's own."""
        fields = serializers.NewSpace.read(request.data)
        slug = fields.pop("org", "")
        organization = get_organization(self.actor, slug, Right.SEE) if slug else None
        space = spaces.create_space(actor=self.actor, organization=organization, **fields)
        return Response(presenting.space_detail_json(self.actor, space), 201)


class SpaceEndpoint(Endpoint):
    def get_space(self, right: SpaceRight = SpaceRight.READ) -> Space:
        return access.get_space(self.actor, self.kwargs["space"], right)


class OneSpace(SpaceEndpoint):
    @extend_schema(responses=presenting.WholeSpaceSerializer)
    def get(self, request: Request, space: str) -> Response:
        """A space, with the sources that the caller may read and the state of each."""
        return Response(presenting.space_detail_json(self.actor, self.get_space()))

    @extend_schema(request=serializers.SpaceChange, responses=presenting.WholeSpaceSerializer)
    def patch(self, request: Request, space: str) -> Response:
        """Change its name, description or instructions."""
        found, changes = self.get_space(SpaceRight.EDIT), serializers.SpaceChange.read(request.data)
        found = spaces.update_space(actor=self.actor, space=found, **changes)
        return Response(presenting.space_detail_json(self.actor, found))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, space: str) -> Response:
        """Delete a space with all its text."""
        spaces.delete_space(actor=self.actor, space=self.get_space())
        return Response(status=204)


class Answer(SpaceEndpoint):
    @extend_schema(request=serializers.SpaceQuestion, responses=serializers.SpaceAnswerSerializer)
    def post(self, request: Request, space: str) -> Response:
        """The instructions, then the passages that best fit the query, within the budget."""
        found = self.get_space()
        return Response(ask(self.actor, found, **serializers.SpaceQuestion.read(request.data)))


class Sources(SpaceEndpoint):
    @extend_schema(request=NEW_SOURCE, responses={201: presenting.WholeSpaceSourceSerializer})
    def post(self, request: Request, space: str) -> Response:
        """Add a repository, folder or file by `repo`, or text by `kind`."""
        found = self.get_space(SpaceRight.EDIT)
        if isinstance(request.data, Mapping) and "repo" in request.data:
            place = serializers.NewSpaceCode.read(request.data)
            repository = get_repository(self.actor, place.pop("repo"), Right.READ_FACTS)
            source = sources.add_code(actor=self.actor, space=found, repository=repository, **place)
        else:
            fields = {"title": "", "text": ""} | serializers.NewSpaceText.read(request.data)
            source = sources.add_text(actor=self.actor, space=found, **fields)
        return Response(presenting.source_detail_json(source), 201)


class Uploads(SpaceEndpoint):
    @extend_schema(
        parameters=[serializers.SpaceUploadQuery],
        request={"application/octet-stream": OpenApiTypes.BINARY},
        responses={201: presenting.WholeSpaceSourceSerializer},
    )
    def post(self, request: Request, space: str) -> Response:
        """Add a text or Markdown file, sent as the body."""
        found = self.get_space(SpaceRight.EDIT)
        title = serializers.SpaceUploadQuery.read(request.query_params)["name"]
        text = read_upload(request.stream)
        source = sources.add_text(
            actor=self.actor, space=found, kind=SourceKind.UPLOAD, title=title, text=text
        )
        return Response(presenting.source_detail_json(source), 201)


class OneSource(SpaceEndpoint):
    @extend_schema(responses=presenting.WholeSpaceSourceSerializer)
    def get(self, request: Request, space: str, source: str) -> Response:
        """One source, with its text if it has any of its own."""
        found = access.get_source(self.actor, self.get_space(), source)
        return Response(presenting.source_detail_json(found))

    @extend_schema(
        request=serializers.SpaceSourceChange, responses=presenting.WholeSpaceSourceSerializer
    )
    def patch(self, request: Request, space: str, source: str) -> Response:
        """Edit a note, upload or link."""
        parent = self.get_space(SpaceRight.EDIT)
        found = access.get_source(self.actor, parent, source)
        changes = serializers.SpaceSourceChange.read(request.data)
        found = sources.update_text(actor=self.actor, space=parent, source=found, **changes)
        return Response(presenting.source_detail_json(found))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, space: str, source: str) -> Response:
        """Remove a source. With `hidden` for its id, an admin removes all they cannot read."""
        sources.remove_sources(actor=self.actor, space=self.get_space(SpaceRight.EDIT), id=source)
        return Response(status=204)


class Shares(SpaceEndpoint):
    @extend_schema(responses=list_of(presenting.SpaceShareSerializer))
    def get(self, request: Request, space: str) -> Response:
        """The roles given on a space. Owners of its organization are admins besides."""
        given = roles.shares(self.get_space(SpaceRight.MANAGE))
        results = presenting.SpaceShareSerializer(given, many=True).data
        return Response({"results": results, "next": None})


class OneShare(SpaceEndpoint):
    # The route sets it to "team" or "organization" for those.
    holder_type = "user"

    @extend_schema(request=serializers.SpaceRoleInput, responses=presenting.SpaceShareSerializer)
    def put(self, request: Request, space: str, name: str = "") -> Response:
        """Give a role on the space."""
        found = self.get_space(SpaceRight.MANAGE)
        role = serializers.SpaceRoleInput.read(request.data)["role"]
        holder = sharing.get_grantee(found, self.holder_type, name)
        sharing.share_space(actor=self.actor, space=found, holder=holder, role=role)
        return Response(presenting.SpaceShareSerializer.of(roles.Share(holder, role)))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, space: str, name: str = "") -> Response:
        """Take a role away. Anyone may give up their own."""
        is_own = self.holder_type == "user" and name.lower() == self.actor.user.username.lower()
        found = self.get_space(SpaceRight.READ if is_own else SpaceRight.MANAGE)
        holder = sharing.get_grantee(found, self.holder_type, name)
        sharing.unshare_space(actor=self.actor, space=found, holder=holder)
        return Response(status=204)
