from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_delete


class HostsConfig(AppConfig):
    name = "memoryportal.hosts"

    def ready(self) -> None:
        from audit import sentences
        from facts.mirrors import syncing
        from memoryportal.hosts.actions import people
        from memoryportal.hosts.connections import mirror_credentials
        from memoryportal.hosts.models import Host, HostLink
        from memoryportal.hosts.sentences import SENTENCES
        from memoryportal.hosts.user_data import link_lines
        from policies import cascade, host_roles, user_data
        from policies.actions.members import membership_ended
        from policies.models import Repository
        from policies.views.navigation import Item, register
        from policies.vocabulary import Right

        def delete_groups(instance: Repository, **signal_arguments: Any) -> None:
            host_roles.clear([instance.pk])

        sentences.register(SENTENCES)
        user_data.register_kept(link_lines)
        cascade.register(
            Host, lambda rows: [(rows.count(), "git host connection", "git host connections")]
        )
        cascade.register(
            HostLink, lambda rows: [(rows.count(), "person's host link", "people's host links")]
        )
        syncing.credential_sources.append(mirror_credentials)
        host_roles.prepare_link = people.prepare_link
        membership_ended.connect(people.end_former_members_links)
        post_delete.connect(delete_groups, Repository, weak=False)
        for label, icon, url_name, right, order in (
            ("Git host", "plug-connected", "organization-host", Right.ADMINISTER, 90),
            ("Pull requests", "checklist", "repository-pulls", Right.READ_FACTS, 17),
            ("Git hosts", "plug-connected", "settings-hosts", None, 46),
        ):
            item = Item(label, icon, right=right, order=order, url_name=url_name)
            register(url_name.partition("-")[0], item)
