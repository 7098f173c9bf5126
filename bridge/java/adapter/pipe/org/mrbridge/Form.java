package org.mrbridge;

import java.io.UnsupportedEncodingException;
import java.lang.reflect.Field;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;

/** Messages in URL form encoding, as form.ts describes it. A message is a class whose public fields travel. */
public final class Form {

  private Form() {}

  /** A null field is left out. */
  public static String write(Object message) {
    Map<String, Object> fields = new LinkedHashMap<>();
    fields.put("type", message.getClass().getSimpleName().toLowerCase(Locale.ROOT));
    try {
      for (Field field : message.getClass().getFields()) {
        Object value = field.get(message);
        if (value instanceof Map) {
          for (Map.Entry<?, ?> each : ((Map<?, ?>) value).entrySet())
            fields.put(field.getName() + ":" + each.getKey(), each.getValue());
        } else fields.put(field.getName(), value);
      }
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
    return encode(fields);
  }

  /** A field of a primitive type must be there. */
  public static <T> T read(String text, Class<T> type) {
    Map<String, String> fields = decode(text);
    try {
      T message = type.getConstructor().newInstance();
      for (Field field : type.getFields()) field.set(message, valueOf(field.getName(), field.getType(), fields));
      return message;
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  private static Object valueOf(String name, Class<?> type, Map<String, String> fields) {
    if (type == Map.class) {
      Map<String, String> group = new LinkedHashMap<>();
      for (String key : fields.keySet())
        if (key.startsWith(name + ":")) group.put(key.substring(name.length() + 1), fields.get(key));
      return group;
    }
    String text = fields.get(name);
    if (text == null && type.isPrimitive()) throw new IllegalArgumentException("A message has no " + name + ".");
    if (text == null || type == String.class) return text;
    if (type == boolean.class) return Boolean.valueOf(text);
    if (type == int.class) return Integer.valueOf(text);
    if (type == long.class) return Long.valueOf(text);
    return Float.valueOf(text);
  }

  public static String encode(Map<String, ?> fields) {
    StringJoiner text = new StringJoiner("&");
    try {
      for (Map.Entry<String, ?> field : fields.entrySet()) {
        if (field.getValue() == null) continue;
        text.add(
          URLEncoder.encode(field.getKey(), "UTF-8") + "=" + URLEncoder.encode(field.getValue().toString(), "UTF-8")
        );
      }
    } catch (UnsupportedEncodingException e) {
      throw new AssertionError(e);
    }
    return text.toString();
  }

  public static Map<String, String> decode(String text) {
    Map<String, String> fields = new LinkedHashMap<>();
    try {
      for (String pair : text.split("&", -1)) {
        String[] halves = pair.split("=", 2);
        if (halves.length == 2) fields.put(
          URLDecoder.decode(halves[0], "UTF-8"),
          URLDecoder.decode(halves[1], "UTF-8")
        );
      }
    } catch (UnsupportedEncodingException e) {
      throw new AssertionError(e);
    }
    return fields;
  }
}
