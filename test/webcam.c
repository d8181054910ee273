/* Preloaded into a process, this answers for /dev/video63 as the driver of a YUYV webcam does.
   A bright square moves to and fro over a grey view. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { WIDTH = 320, HEIGHT = 256, BUFFERS = 4, SIDE = 40 };
enum { BYTES = 2 * WIDTH * HEIGHT }; /* whole pages, for mmap */
static int device = -1, frames;

int open(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  if (strcmp(path, "/dev/video63")) return openat(AT_FDCWD, path, flags, va_arg(rest, int));
  device = memfd_create("webcam", 0); /* which can be mapped, and is always ready */
  return ftruncate(device, BUFFERS * BYTES) ? -1 : device;
}
int open64(const char *path, int flags, ...) __attribute__((alias("open")));

static int describe(struct v4l2_buffer *buffer) {
  buffer->length = buffer->bytesused = BYTES;
  buffer->m.offset = buffer->index * BYTES;
  return 0;
}

static int next_frame(struct v4l2_buffer *buffer) {
  static unsigned char pixels[HEIGHT][WIDTH][2];
  struct timespec now;
  int left = 20 + 4 * abs(frames % 120 - 60);
  memset(pixels, 128, BYTES);
  for (int y = 100; y < 100 + SIDE; y++)
    for (int x = left; x < left + SIDE; x++) pixels[y][x][0] = 230;
  usleep(33000);
  clock_gettime(CLOCK_MONOTONIC, &now);
  buffer->timestamp = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
  buffer->index = frames++ % BUFFERS;
  return pwrite(device, pixels, BYTES, buffer->index * BYTES) == BYTES ? describe(buffer) : -1;
}

int ioctl(int file, unsigned long request, void *data) {
  if (file != device) {
    int (*real)(int, unsigned long, void *) = dlsym(RTLD_NEXT, "ioctl");
    return real(file, request, data);
  }
  switch ((unsigned)request) {
    case VIDIOC_QUERYCAP:
      ((struct v4l2_capability *)data)->capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
      return 0;
    case VIDIOC_G_FMT:
    case VIDIOC_S_FMT:
      ((struct v4l2_format *)data)->fmt.pix =
          (struct v4l2_pix_format){WIDTH, HEIGHT, V4L2_PIX_FMT_YUYV, V4L2_FIELD_NONE, 2 * WIDTH, BYTES};
      return 0;
    case VIDIOC_REQBUFS:
      if (((struct v4l2_requestbuffers *)data)->count) ((struct v4l2_requestbuffers *)data)->count = BUFFERS;
      return 0;
    case VIDIOC_QUERYBUF:
      return describe(data);
    case VIDIOC_DQBUF:
      return next_frame(data);
    case VIDIOC_QBUF:
    case VIDIOC_STREAMON:
    case VIDIOC_STREAMOFF:
      return 0;
  }
  errno = EINVAL;
  return -1;
}
