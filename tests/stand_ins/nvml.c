/* A stand-in for libnvidia-ml.so.1, with the layouts and codes of nvml.h in CUDA 13. With -DOLD_DRIVER it has only the
 * calls that came before those.
 *
 * GPU N is the folder $NVML_STAND_IN/N. Each figure is a file in it, which a test's command may replace; a missing file
 * is NVML_ERROR_NOT_SUPPORTED. The folder `processes` has a file of bytes for each pid. */
#include <dirent.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
  SUCCESS = 0,
  INVALID_ARGUMENT = 2,
  NOT_SUPPORTED = 3,
  NO_PERMISSION = 4,
  INSUFFICIENT_SIZE = 7,
  DRIVER_NOT_LOADED = 9,
  ARGUMENT_VERSION_MISMATCH = 25,
};
#define STRUCT_VERSION(type, version) (unsigned)(sizeof(type) | (version) << 24U)

typedef struct nvmlDevice_st* Device; /* here its index plus 1 */
typedef struct {
  char bus_id_legacy[16];
  unsigned domain, bus, device, pci_device_id, pci_subsystem_id;
  char bus_id[32];
} PciInfo;
typedef struct {
  unsigned version;
  unsigned long long total, reserved, free, used;
} MemoryV2;
typedef struct {
  unsigned pid;
  unsigned long long used_gpu_memory;
  unsigned gpu_instance_id, compute_instance_id;
} ProcessInfo;
typedef struct {
  unsigned field_id, scope_id;
  long long timestamp, latency_usec;
  int value_type, nvml_return;
  union {
    double d;
    unsigned ui;
    unsigned long long ull;
  } value;
} FieldValue;
typedef struct {
  unsigned version;
  int sensor_type, temperature;
} TemperatureV1;
typedef struct {
  unsigned gpu, memory;
} Utilization;

static const char* path_of(Device device, const char* name) {
  static char path[4096];
  (void)snprintf(path, sizeof path, "%s/%d/%s", getenv("NVML_STAND_IN"), (int)(intptr_t)device - 1, name);
  return path;
}

static int get_text(Device device, const char* name, char* text, unsigned size) {
  FILE* file = fopen(path_of(device, name), "r");
  if (file == NULL) return NOT_SUPPORTED;
  const int status = fgets(text, (int)size, file) != NULL ? SUCCESS : NOT_SUPPORTED;
  (void)fclose(file);
  return status;
}

static int get_wide(Device device, const char* name, unsigned long long* value) {
  char text[32];
  const int status = get_text(device, name, text, sizeof text);
  if (status == SUCCESS) *value = strtoull(text, NULL, 0);
  return status;
}

static int get(Device device, const char* name, unsigned* value) {
  unsigned long long wide = 0;
  const int status = get_wide(device, name, &wide);
  if (status == SUCCESS) *value = (unsigned)wide;
  return status;
}

static int list_processes(Device device, unsigned* count, ProcessInfo* infos) {
  DIR* folder = opendir(path_of(device, "processes"));
  if (folder == NULL) return NOT_SUPPORTED;
  const unsigned room = *count;
  *count = 0;
  for (const struct dirent* entry = readdir(folder); entry != NULL; entry = readdir(folder)) {
    char name[300];
    ProcessInfo info = {(unsigned)strtoul(entry->d_name, NULL, 10), 0, 0xFFFFFFFF, 0xFFFFFFFF};
    (void)snprintf(name, sizeof name, "processes/%s", entry->d_name);
    if (get_wide(device, name, &info.used_gpu_memory) != SUCCESS) continue;
    if (*count < room) infos[*count] = info;
    ++*count;
  }
  (void)closedir(folder);
  return *count > room ? INSUFFICIENT_SIZE : SUCCESS;
}

static Device device_at(unsigned index) { return (Device)(intptr_t)(index + 1); }

/* NOLINTBEGIN(readability-identifier-naming) */
int nvmlInit_v2(void) {
  FILE* log = fopen(path_of(device_at(0), "starts"), "a");
  if (log == NULL) return DRIVER_NOT_LOADED;
  (void)fputs("start\n", log);
  return fclose(log);
}

const char* nvmlErrorString(int result) { return result == DRIVER_NOT_LOADED ? "Driver Not Loaded" : "Unknown Error"; }

int nvmlDeviceGetCount_v2(unsigned* count) {
  unsigned bus = 0;
  for (*count = 0; get(device_at(*count), "bus", &bus) == SUCCESS;) ++*count;
  return SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, Device* device) {
  unsigned withheld = 0;
  if (get(device_at(index), "withheld", &withheld) == SUCCESS) return NO_PERMISSION;
  *device = device_at(index);
  return SUCCESS;
}

int nvmlDeviceGetName(Device device, char* name, unsigned length) { return get_text(device, "name", name, length); }
int nvmlDeviceGetUUID(Device device, char* uuid, unsigned length) { return get_text(device, "uuid", uuid, length); }
int nvmlDeviceGetPowerUsage(Device device, unsigned* power) { return get(device, "milliwatts", power); }

int nvmlDeviceGetPciInfo_v3(Device device, PciInfo* pci) {
  memset(pci, 0, sizeof *pci);
  return get(device, "bus", &pci->bus);
}

/* It moves every 100 ms and takes 3 ms to read, as an H100's does. Each reading is logged. */
int nvmlDeviceGetTotalEnergyConsumption(Device device, unsigned long long* energy) {
  FILE* log = fopen(path_of(device, "energy_readings"), "a");
  if (log != NULL) {
    (void)fputs("read\n", log);
    (void)fclose(log);
  }
  const struct timespec cost = {0, 3000000};
  nanosleep(&cost, NULL);
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  const int status = get_wide(device, "millijoules_per_update", energy);
  if (status == SUCCESS) *energy *= (unsigned long long)(now.tv_sec * 10 + now.tv_nsec / 100000000);
  return status;
}

int nvmlDeviceGetClockInfo(Device device, int type, unsigned* clock) {
  const char* const names[] = {"graphics_mhz", "sm_mhz", "memory_mhz", "video_mhz"};
  return type >= 0 && type < 4 ? get(device, names[type], clock) : INVALID_ARGUMENT;
}

int nvmlDeviceGetMemoryInfo_v2(Device device, MemoryV2* memory) {
  if (memory->version != STRUCT_VERSION(MemoryV2, 2)) return ARGUMENT_VERSION_MISMATCH;
  return get_wide(device, "used_bytes", &memory->used);
}

int nvmlDeviceGetUtilizationRates(Device device, Utilization* rates) { return get(device, "busy", &rates->gpu); }

#ifdef OLD_DRIVER
int nvmlDeviceGetTemperature(Device device, int sensor, unsigned* degrees) {
  return sensor == 0 ? get(device, "degrees", degrees) : INVALID_ARGUMENT;
}
int nvmlDeviceGetCurrentClocksThrottleReasons(Device device, unsigned long long* reasons) {
  return get_wide(device, "reasons", reasons);
}
int nvmlDeviceGetComputeRunningProcesses_v2(Device device, unsigned* count, ProcessInfo* infos) {
  return list_processes(device, count, infos);
}
#else
int nvmlDeviceGetTemperatureV(Device device, TemperatureV1* temperature) {
  if (temperature->version != STRUCT_VERSION(TemperatureV1, 1)) return ARGUMENT_VERSION_MISMATCH;
  return temperature->sensor_type == 0 ? get(device, "degrees", (unsigned*)&temperature->temperature)
                                       : INVALID_ARGUMENT;
}
int nvmlDeviceGetCurrentClocksEventReasons(Device device, unsigned long long* reasons) {
  return get_wide(device, "reasons", reasons);
}
int nvmlDeviceGetComputeRunningProcesses_v3(Device device, unsigned* count, ProcessInfo* infos) {
  return list_processes(device, count, infos);
}
int nvmlDeviceGetFieldValues(Device device, int count, FieldValue* values) {
  for (FieldValue* field = values; field != values + count; ++field) {
    field->value_type = 1; /* NVML_VALUE_TYPE_UNSIGNED_INT */
    field->nvml_return = field->field_id == 186 ? get(device, "instant_milliwatts", &field->value.ui) : NOT_SUPPORTED;
  }
  return SUCCESS;
}
#endif
/* NOLINTEND(readability-identifier-naming) */
