"""A catalogue from the saved output of `aws ec2 describe-instance-types`, read as Karpenter reads that answer."""

from typing import Any

from karplint.capacity import catalogue
from karplint.capacity.catalogue import Catalogue
from karplint.kube import KeyPath, Object, dig, mapping, sequence, spell, string

_ARCHITECTURES = {"x86_64": "amd64", "arm64": "arm64"}
_GPU_MAKERS = {"nvidia.com/gpu": "NVIDIA", "amd.com/gpu": "AMD", "habana.ai/gaudi": "Habana"}
_LARGEST_NUMBER = 10**12
# EC2 does not tell these. Karpenter has tables of its own for them.
_NOT_DESCRIBED = ("network-bandwidth", "vpc.amazonaws.com/pod-eni", "price")


class DescriptionError(Exception):
    def __init__(self, path: KeyPath, message: str) -> None:
        super().__init__(message)
        self.path = path


def catalogue_of(output: Any, source: str) -> Catalogue:
    shipped = catalogue.built_in()
    row_by_name = {name: row for row, name in enumerate(shipped.names)}
    rows = {}
    for index, described in enumerate(sequence(output, "InstanceTypes")):
        try:
            facts = _facts(described)
        except DescriptionError as error:
            raise DescriptionError(("InstanceTypes", index, *error.path), str(error)) from None
        if (row := row_by_name.get(facts["name"])) is not None:
            facts |= {column: shipped.columns[column][row] for column in _NOT_DESCRIBED}
        # Karpenter does not ask for Macs, or for anything else of another architecture.
        if facts["arch"]:
            rows[facts["name"]] = [str(facts.get(column) or "") for column in catalogue.COLUMNS]
    if not rows:
        raise DescriptionError((), "it lists no InstanceTypes")
    return Catalogue(list(rows.values()), shipped.priced, source)


def _facts(described: Any) -> Object:
    if "." not in string(described, "InstanceType"):
        raise DescriptionError(("InstanceType",), "an InstanceType is missing")
    architectures = map(str, sequence(described, "ProcessorInfo", "SupportedArchitectures"))
    gigahertz = dig(described, "ProcessorInfo", "SustainedClockSpeedInGhz")
    is_speed = type(gigahertz) in (int, float) and 0 < gigahertz < 100
    disks = _number(described, "InstanceStorageInfo", "TotalSizeInGB")
    is_ebs_optimized = string(described, "EbsInfo", "EbsOptimizedSupport") == "default"
    card = _number(described, "NetworkInfo", "DefaultNetworkCardIndex")
    return {
        "name": described["InstanceType"],
        "arch": next(filter(None, map(_ARCHITECTURES.get, architectures)), ""),
        "cpu": _required(described, "VCpuInfo", "DefaultVCpus"),
        "memory": _required(described, "MemoryInfo", "SizeInMiB"),
        "cpu-manufacturer": _kebab(described, "ProcessorInfo", "Manufacturer"),
        "cpu-sustained-clock-speed-mhz": str(round(gigahertz * 1000) if is_speed else 0),
        "hypervisor": string(described, "Hypervisor"),
        "instance-store": disks,
        "local-nvme": string(described, "InstanceStorageInfo", "NvmeSupport") != "unsupported" and disks,
        "ebs-bandwidth": is_ebs_optimized
        and _number(described, "EbsInfo", "EbsOptimizedInfo", "MaximumBandwidthInMbps"),
        "encryption-in-transit-supported": str(
            dig(described, "NetworkInfo", "EncryptionInTransitSupported") is True
        ).lower(),
        "interfaces": _required(described, "NetworkInfo", "NetworkCards", card, "MaximumNetworkInterfaces"),
        "addresses-per-interface": _required(described, "NetworkInfo", "Ipv4AddressesPerInterface"),
        "vpc.amazonaws.com/efa": _number(described, "NetworkInfo", "EfaInfo", "MaximumEfaInterfaces"),
        **_gpus(sequence(described, "GpuInfo", "Gpus")),
        **_accelerators(described),
    }


def _gpus(gpus: list[Any]) -> Object:
    facts: Object = {
        resource: sum(_number(gpu, "Count") for gpu in gpus if string(gpu, "Manufacturer") == maker)
        for resource, maker in _GPU_MAKERS.items()
    }
    if len(gpus) == 1:
        facts |= _device("gpu", gpus[0]) | {"gpu-memory": _number(gpus[0], "MemoryInfo", "SizeInMiB")}
    return facts


def _accelerators(described: Object) -> Object:
    neurons = sequence(described, "NeuronInfo", "NeuronDevices")
    if not neurons:
        others = sequence(described, "InferenceAcceleratorInfo", "Accelerators")
        return _device("accelerator", others[0]) if len(others) == 1 else {}
    facts: Object = {
        "aws.amazon.com/neuron": sum(_number(device, "Count") for device in neurons),
        "aws.amazon.com/neuroncore": _number(neurons[0], "Count") * _number(neurons[0], "CoreInfo", "Count"),
    }
    if len(neurons) == 1:
        facts |= _device("accelerator", mapping(neurons[0]) | {"Manufacturer": "aws"})
    return facts


def _device(prefix: str, device: Any) -> Object:
    return {
        f"{prefix}-name": _kebab(device, "Name"),
        f"{prefix}-manufacturer": _kebab(device, "Manufacturer"),
        f"{prefix}-count": str(_number(device, "Count")),
    }


def _kebab(described: Any, *path: str) -> str:
    return string(described, *path).lower().replace(" ", "-")


def _number(described: Any, *path: str | int) -> int:
    value = dig(described, *path)
    return value if type(value) is int and 0 <= value < _LARGEST_NUMBER else 0


def _required(described: Object, *path: str | int) -> int:
    if number := _number(described, *path):
        return number
    raise DescriptionError(path, f"{described['InstanceType']} has no number at {spell(path)}")
