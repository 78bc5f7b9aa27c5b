#pragma once

#include <cmath>

namespace netplay {

/// A position, velocity or direction. y is up.
struct Vec3 {
  double x = 0;
  double y = 0;
  double z = 0;

  friend bool operator==(const Vec3&, const Vec3&) = default;
  friend Vec3 operator+(const Vec3& a, const Vec3& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  friend Vec3 operator-(const Vec3& a, const Vec3& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
  friend Vec3 operator*(const Vec3& a, double scale) { return {a.x * scale, a.y * scale, a.z * scale}; }
};

inline double dot(const Vec3& a, const Vec3& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline double length(const Vec3& a) { return std::sqrt(dot(a, a)); }
inline double distance_squared(const Vec3& a, const Vec3& b) { return dot(a - b, a - b); }
inline double distance(const Vec3& a, const Vec3& b) { return length(a - b); }
inline Vec3 lerp(const Vec3& from, const Vec3& to, double fraction) { return from + (to - from) * fraction; }

/// A rotation, as a unit quaternion.
struct Quat {
  double x = 0;
  double y = 0;
  double z = 0;
  double w = 1;
};

/// Spherical linear interpolation along the shorter arc. `fraction` is 0 at `from` and 1 at `to`.
Quat slerp(const Quat& from, const Quat& to, double fraction);
double radians_between(const Quat& a, const Quat& b);  ///< The angle of the smallest rotation from `a` to `b`.

}  // namespace netplay
