"""Groups manifests by cluster, and finds each cluster's release."""

from karplint.clusters.cluster import Cluster
from karplint.clusters.controller import Controller, ControllerSetting
from karplint.clusters.group import Group
from karplint.clusters.infrastructure import Infrastructure
from karplint.clusters.resource import Evidence, Resource, assumed, lacks_quotes
from karplint.clusters.settings import ClusterSettings, OtherNodes, settings_for
from karplint.clusters.view import Extent, Surroundings, View
