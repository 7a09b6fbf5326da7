"""The Django project, its server apps, the client, and the protocol that the two sides share."""
