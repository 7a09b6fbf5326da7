"""Enterprises and organizations."""

from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from audit.chain import audited
from policies import access, roles
from policies.actions import levels, moving
from policies.actors import require_operator
from policies.api.base import Endpoint, PageQuery, PageUrl, list_of, serialize_with
from policies.api.strict import StrictInput, Text
from policies.models import Organization
from policies.vocabulary import Right


class EnterpriseSerializer(serializers.Serializer[Any]):
    slug = serializers.CharField()
    name = serializers.CharField()
    created_at = serializers.DateTimeField()
    url = PageUrl()


class OrganizationSerializer(EnterpriseSerializer):
    enterprise = serializers.CharField(allow_null=True)


class NewEnterprise(StrictInput):
    slug = Text(max_length=100)
    name = Text(max_length=200, default="", allow_blank=True, help_text="The slug, if left out.")


class NewOrganization(NewEnterprise):
    enterprise = Text(default=None, allow_null=True, help_text="Its slug.")


class Renaming(StrictInput):
    slug = Text(max_length=100, required=False)
    name = Text(max_length=200, required=False)


class OrganizationChange(Renaming):
    enterprise = Text(
        required=False, allow_null=True, help_text="The slug of one to join, or null to leave."
    )


class Enterprises(Endpoint):
    @extend_schema(parameters=[PageQuery], responses=list_of(EnterpriseSerializer))
    def get(self, request: Request) -> Response:
        """The enterprises in which you have a role."""
        found = roles.enterprises_with(self.actor.user, Right.SEE)
        return self.listing(found, serialize_with(EnterpriseSerializer))

    @extend_schema(request=NewEnterprise, responses={201: EnterpriseSerializer})
    def post(self, request: Request) -> Response:
        """Create an enterprise. For operators, who become its owner."""
        require_operator(self.actor)
        created = levels.create_enterprise(actor=self.actor, **NewEnterprise.read(request.data))
        return Response(EnterpriseSerializer(created).data, 201)


class Organizations(Endpoint):
    @extend_schema(parameters=[PageQuery], responses=list_of(OrganizationSerializer))
    def get(self, request: Request) -> Response:
        """The organizations in which you have a role, directly or through their enterprise."""
        found = roles.organizations_with(self.actor.user, Right.SEE)
        return self.listing(found, serialize_with(OrganizationSerializer))

    @extend_schema(request=NewOrganization, responses={201: OrganizationSerializer})
    def post(self, request: Request) -> Response:
        """Create an organization, with memory off. For operators, who become its owner."""
        require_operator(self.actor)
        fields = NewOrganization.read(request.data)
        if slug := fields["enterprise"]:
            fields["enterprise"] = access.get_enterprise(self.actor, slug, Right.MANAGE_MEMBERS)
        created = levels.create_organization(actor=self.actor, **fields)
        return Response(OrganizationSerializer(created).data, 201)


class OneEnterprise(Endpoint):
    shown: type[EnterpriseSerializer] = EnterpriseSerializer

    @extend_schema(responses=EnterpriseSerializer)
    def get(self, request: Request, **route: str) -> Response:
        """Its names and the address of its page."""
        return Response(self.shown(self.get_tenant(Right.SEE)).data)

    @extend_schema(request=Renaming, responses=EnterpriseSerializer)
    def patch(self, request: Request, **route: str) -> Response:
        """Rename it. The old slug stops working at once."""
        tenant = self.get_tenant(Right.ADMINISTER)
        levels.update_level(actor=self.actor, level=tenant, **Renaming.read(request.data))
        return Response(self.shown(tenant).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, **route: str) -> Response:
        """Delete an empty enterprise, or an organization with its repositories and memory."""
        levels.delete_level(actor=self.actor, level=self.get_tenant(Right.ADMINISTER))
        return Response(status=204)


@extend_schema_view(get=extend_schema(responses=OrganizationSerializer))
class OneOrganization(OneEnterprise):
    shown = OrganizationSerializer

    @extend_schema(request=OrganizationChange, responses=OrganizationSerializer)
    def patch(self, request: Request, **route: str) -> Response:
        """Rename it, or join or leave an enterprise, which you must also own."""
        organization = self.get_tenant(Right.ADMINISTER)
        assert isinstance(organization, Organization)
        asked = OrganizationChange.read(request.data)
        present = organization.enterprise and organization.enterprise.slug.lower()
        slug = asked.pop("enterprise", present)
        with audited():
            levels.update_level(actor=self.actor, level=organization, **asked)
            if (slug and slug.lower()) != present:
                target = slug and access.get_enterprise(self.actor, slug, Right.MANAGE_MEMBERS)
                moving.move_organization(
                    actor=self.actor, organization=organization, enterprise=target
                )
        return Response(OrganizationSerializer(organization).data)
